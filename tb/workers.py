"""Lets pytest-xdist's workers share no folder: each has its own clone, and sends its coverage with its results."""

import zlib
from pathlib import Path

import pytest

from tb import runner
from tb.folders import FOLDER
from yolith.files import write_file

RETURNED = ("coverage.dat", "functional.json")


class Workers:
    def __init__(self, config: pytest.Config) -> None:
        self._results: Path = config.getoption("results")
        self._covering: bool = config.getoption("coverage")
        self._asked = getattr(config, "workerinput", None)  # by the controller, if this is a worker
        self._core = runner.core_hash()

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self, config):
        """xdist would copy its own pytest into each clone."""
        config.pluginmanager.getplugin("dsession").nodemanager.roots = []

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node):
        node.workerinput["core"] = self._core

    def pytest_runtest_setup(self):
        if self._asked and self._asked.get("core", self._core) != self._core:
            pytest.fail(f"the Verilog in {runner.ROOT} is not that of the clone that started the run", pytrace=False)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item, call):
        report = yield
        if self._asked and FOLDER in item.stash:
            names = RETURNED * (self._covering and call.when == "teardown") + ("sim.log",) * report.failed
            paths = filter(Path.exists, (item.stash[FOLDER] / name for name in names))
            report.bench_files = {f"{path.parent.name}/{path.name}": zlib.compress(path.read_bytes()) for path in paths}
        return report

    def pytest_runtest_logreport(self, report):
        if not self._asked:
            for name, packed in vars(report).pop("bench_files", {}).items():
                write_file(self._results / name, zlib.decompress(packed))
