"""The table in docs/benches.md may not drift from the core or from the benches."""

import re
from pathlib import Path

from tb.blocks.table import HERE, TABLE, within
from yolith.hardware.sources import core_sources

PACKAGES = "yolith_isa", "yolith_pkg"


def test_the_table_names_every_bench_and_every_module():
    assert TABLE.keys() == {path.stem for path in HERE.glob("test_*.py")} - {Path(__file__).stem}
    assert set().union(*TABLE.values()) == {path.stem for path in core_sources()} - {"yolith_core", *PACKAGES}


def test_each_bench_builds_the_modules_of_its_row():
    for bench, modules in TABLE.items():
        tops = re.findall(r'\b(?:block|play)\(\s*"(\w+)"', (HERE / f"{bench}.py").read_text(encoding="utf-8"))
        assert modules <= set().union(*map(within, tops)), bench
