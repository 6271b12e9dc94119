"""A video that is named by a URL, such as a network camera's."""

import re
from dataclasses import dataclass
from pathlib import Path

SCHEMES = ("http", "https", "rtmp", "rtmps", "rtp", "rtsp", "rtsps", "srt", "tcp", "udp")

_PASSWORD = re.compile(r"(?<=://)([^/:@]*:).*(?=@)")
_SECRET_SETTING = re.compile(r"(?i)([?&;_][\w-]*(?:pass|pwd|token|key|secret|auth|sig)[\w-]*=)[^&;]*")


@dataclass(frozen=True, repr=False)
class Stream:
    url: str

    def __str__(self) -> str:
        """The URL without its password or key, since this is printed and is written into results that are passed on."""
        return _SECRET_SETTING.sub(r"\1***", _PASSWORD.sub(r"\1***", self.url))

    @property
    def stem(self) -> str:
        """The name for a recording of the stream. It is made from the host and port, which hold no secret."""
        address = self.url.partition("://")[2].rpartition("@")[2]
        return re.sub(r"[^A-Za-z0-9.]+", "-", re.split("[/?#]", address)[0]).strip("-.")[:100] or "stream"


type Source = Path | Stream


def source(name: str | Source) -> Source:
    """A `Stream` for a URL, and a `Path` for any other name. A `Path` would collapse the two slashes of a URL."""
    if isinstance(name, str) and "://" in name and (scheme := name.partition("://")[0]).lower() in SCHEMES:
        return Stream(scheme.lower() + name[len(scheme) :])
    return Path(name) if isinstance(name, str) else name
