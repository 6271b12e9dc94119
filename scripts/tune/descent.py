"""Coordinate descent over the compiler's parameters, and the writing of the result into their source file."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path

from yolith.compiler.parameters import Parameters

STEP = 1.3  # the factor by which a parameter moves
POWERS_OF_TWO = ("whole_share", "wrapping_share")  # These are compared with sizes of buffers, so they move by two.
MOST_ROUNDS = 4


type Loss = Callable[[Parameters], float]


def descend(start: Parameters, names: Sequence[str], *losses: tuple[Loss, float]) -> Parameters:
    """Moves each named parameter in turn, until a whole round of them changes nothing.

    Each loss comes with a margin, and a move is kept only if it lowers every loss by its margin. The first loss chooses
    the direction, and each of the others is measured only if those before it are lower.
    """
    best, tests = start, [(cache(loss), margin) for loss, margin in losses]
    for _ in range(MOST_ROUNDS):
        before = best
        for name in names:
            while True:
                tried = min(_neighbours(best, name), key=tests[0][0])
                if not all(loss(tried) < loss(best) - margin for loss, margin in tests):
                    break
                print(f"{name} = {getattr(tried, name)}: the loss falls to {tests[-1][0](tried):.4f}", flush=True)
                best = tried
        if best == before:
            break
    return best


def _neighbours(parameters: Parameters, name: str) -> Iterator[Parameters]:
    value, step = getattr(parameters, name), 2 if name in POWERS_OF_TWO else STEP
    if isinstance(value, int):
        values: list[float] = [max(1, min(value - 1, round(value / step))), max(value + 1, round(value * step))]
    else:
        values = [float(f"{each:.3g}") for each in (value / step, value * step)]
    return (replace(parameters, **{name: each}) for each in values)  # type: ignore[arg-type]


def write(parameters: Parameters, source: Path) -> None:
    """Changes the defaults in the file that defines `Parameters`, and nothing else in it."""
    text = source.read_text(encoding="utf-8")
    for name, value in asdict(parameters).items():
        text = re.sub(rf"(?m)^(    {name}: \w+ = ).*$", rf"\g<1>{value!r}", text)
    source.write_text(text, encoding="utf-8")
