"""Finds the Verilog: inside the package when installed from a wheel, else in the checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
RTL = _PACKAGE / "rtl" if (_PACKAGE / "rtl").is_dir() else _PACKAGE.parents[1] / "rtl"


def core_sources(rtl: Path = RTL) -> list[Path]:
    """The files of `yolith_core`, packages first."""
    return [rtl / line for line in (rtl / "core.f").read_text(encoding="utf-8").split()]
