"""Covers a long picture with overlapping windows. Sizes are (height, width)."""

from collections.abc import Iterator


def window_size(picture: tuple[int, ...], network: tuple[int, int], height: int | None = None) -> tuple[int, int]:
    """A window has the shape of the network's input. Unless its height is given, it spans the picture's short side."""
    scale = height / network[0] if height else max(1, min(picture[0] / network[0], picture[1] / network[1]))
    return max(1, round(network[0] * scale)), max(1, round(network[1] * scale))


def windows(picture: tuple[int, ...], size: tuple[int, int]) -> Iterator[tuple[int, int, int, int]]:
    """Yields x1, y1, x2, y2 of each window.

    Windows overlap by half or more, so any object of up to half a window's size lies wholly inside one.
    """
    for top in _starts(picture[0], size[0]):
        for left in _starts(picture[1], size[1]):
            yield left, top, min(left + size[1], picture[1]), min(top + size[0], picture[0])


def _starts(length: int, window: int) -> Iterator[int]:
    yield from range(0, length - window, max(1, window // 2))
    yield max(0, length - window)
