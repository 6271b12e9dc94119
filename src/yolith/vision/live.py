"""Shows the latest picture in a browser, as Motion JPEG, so that a board needs no screen of its own."""

import socket
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from threading import Condition, Thread
from urllib.parse import urlsplit

from yolith.errors import YolithError
from yolith.vision.images import encode_image
from yolith.vision.letterbox import Pixels

STALLED_SECONDS = 10  # a viewer that accepts no data for this long is disconnected


class LiveView(ThreadingHTTPServer):
    """Serves from its own threads. A slow viewer misses pictures, and never holds up `show`."""

    def __init__(self, host: str, port: int) -> None:
        self._changed = Condition()
        self._latest: Pixels | None = None
        self._ended = False
        try:
            super().__init__((host, port), _Viewer)
        except OSError as error:
            raise YolithError(f"cannot serve on {host}:{port} ({error.strerror})") from error
        self.url = f"http://{host}:{self.server_port}/"
        self._is_local = ip_address(self.socket.getsockname()[0]).is_loopback
        machine = socket.gethostname().lower()
        self._names = {"localhost", host.lower(), *(() if self._is_local else (machine, f"{machine}.local"))}
        Thread(target=self.serve_forever, args=[0.1], daemon=True).start()

    def answers_to(self, host: str) -> bool:
        """Whether a request's Host header names this server.

        A web page whose own name has been made to resolve to this machine could otherwise read the pictures. The port
        is not compared, since a tunnel changes it.
        """
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return "@" not in host and (name in self._names or ip_address(name).is_loopback or not self._is_local)
        except ValueError:  # neither a name of ours nor an address
            return False

    def show(self, picture: Pixels) -> None:
        with self._changed:
            self._latest = picture
            self._changed.notify_all()

    def after(self, seen: Pixels | None) -> Pixels | None:
        """Waits for a picture other than `seen`. None once the view has closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._ended or self._latest is not seen)
            return None if self._latest is seen else self._latest

    def close(self) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify_all()
        self.shutdown()
        self.server_close()


class _Viewer(BaseHTTPRequestHandler):
    server: LiveView
    timeout = STALLED_SECONDS

    def do_GET(self) -> None:
        hosts = self.headers.get_all("Host", [])
        if len(hosts) != 1 or not self.server.answers_to(hosts[0]):
            self.send_error(HTTPStatus.FORBIDDEN, explain="Use this machine's address, or the name given to --live")
            return
        if self.path != "/":
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        with suppress(OSError):  # the viewer has gone
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=picture")
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(b"--picture\r\n")
            picture = None
            while (picture := self.server.after(picture)) is not None:
                jpeg = encode_image(picture, ".jpg")
                # The boundary goes with the picture, since that is what makes a browser draw it.
                self.wfile.write(
                    b"Content-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n--picture\r\n" % (len(jpeg), jpeg)
                )

    def log_message(self, format: str, *args: object) -> None:
        """Requests are not logged."""
