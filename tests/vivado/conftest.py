import os
import shlex
from collections import defaultdict
from pathlib import Path

import pytest

from scripts import vivado
from yolith.runtime.verilate import tool_environment

RECORDER = Path(__file__).with_name("recorder.tcl")

# The elements of a MIG project that the flow reads, with the values of the AX7450B's.
MIG_PROJECT = """<?xml version='1.0' encoding='UTF-8'?>
<Project NoOfControllers="1">
  <TargetFPGA>xc7z100-ffg900/-2</TargetFPGA>
  <SystemClock>Differential</SystemClock>
  <ReferenceClock>Use System Clock</ReferenceClock>
  <SysResetPolarity>ACTIVE HIGH</SysResetPolarity>
  <Controller number="0">
    <PHYRatio>4:1</PHYRatio>
    <DataWidth>64</DataWidth>
    <C0_MEM_SIZE>2147483648</C0_MEM_SIZE>
    <PortInterface>AXI</PortInterface>
    <AXIParameters><C0_S_AXI_DATA_WIDTH>256</C0_S_AXI_DATA_WIDTH></AXIParameters>
  </Controller>
</Project>
"""


class Recording:
    """What the recorder saw of one script."""

    def __init__(self, rows):
        self.rows = rows
        self.properties = defaultdict(dict)
        for target, name, value in self.notes("property"):
            self.properties[target][name] = value

    def notes(self, kind):
        return [row[1:] for row in self.rows if row[0] == kind]

    def calls(self, command):
        """Each call's options, with its other arguments under the key ""."""
        found = []
        for fields in self.notes(command):
            call = defaultdict(list)
            for name, _, value in (field.partition("=") for field in fields):
                call[name].append(value)
            found.append(call)
        return found


class Flow:
    """`make vivado`, with the recorder as the `vivado` on PATH."""

    def __init__(self, folder, monkeypatch):
        self.output, self.mig = folder / "build", folder / "board.prj"
        self.mig.write_text(MIG_PROJECT)
        self.program = folder / "vivado"
        self.program.write_text(f'#!/bin/sh\nexec tclsh {shlex.quote(str(RECORDER))} "$@"\n')
        self.program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{tool_environment()['PATH']}")
        monkeypatch.setenv("SLACKS", "0.1 0.05 0.02 0.08")

    def run(self, target, *arguments):
        self.folder = self.output / Path(target).stem
        (self.folder / "calls.tsv").unlink(missing_ok=True)
        return vivado.main(["--target", str(target), "--output", str(self.output), *map(str, arguments)])

    def recordings(self):
        scripts = {}
        for row in (line.split("\t") for line in (self.folder / "calls.tsv").read_text().splitlines()):
            if row[0] == "script":
                rows = scripts[row[1].removesuffix(".tcl")] = []
            rows.append(row)
        return {name: Recording(rows) for name, rows in scripts.items()}


@pytest.fixture
def flow(tmp_path, monkeypatch):
    (tmp_path / "a folder").mkdir()
    return Flow(tmp_path / "a folder", monkeypatch)
