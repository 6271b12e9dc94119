"""Says which parts of a frame's outputs are worth bringing back over a slow link."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sieve:
    """A position of `maps` matters only if some channel of `scores` is at least its floor there.

    The maps have one size, and `scores` is one of them. Elsewhere they may be given their lowest integer.
    """

    maps: tuple[str, ...]
    scores: str
    floors: dict[int, int]  # by channel
