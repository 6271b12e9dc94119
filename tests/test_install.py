"""What a user gets outside the checkout."""

import errno
import os
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

from yolith.errors import YolithError
from yolith.hardware.targets import TARGETS
from yolith.runtime import verilate
from yolith.runtime.rtl import RtlDevice

ROOT = Path(__file__).parent.parent
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
# Answers as Verilator does, slowly enough for a second caller to arrive.
VERILATOR = (
    '#!/bin/sh\necho built >> "$YOLITH_CACHE.log"\nsleep 0.3\nmkdir obj_dir\necho whole > obj_dir/libyolith.so\n'
)


def test_wheel_carries_all_that_runs_the_embedded_model(tmp_path, pictures):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    site = tmp_path / "site é"
    with zipfile.ZipFile(wheel) as members:
        members.extractall(site)
    for source, copy in {"src/yolith": "yolith", "rtl": "yolith/rtl", "c": "yolith/c"}.items():
        files = [path.relative_to(ROOT / source) for path in (ROOT / source).rglob("*") if path.is_file()]
        files = [path for path in files if not {"__pycache__", "build"} & {*path.parts}]
        assert [path for path in files if not (site / copy / path).is_file()] == []
    assert len(list(site.glob("*.dist-info/licenses/**/LICENSE"))) == 2

    script = "import yolith.hardware.sources as sources; print(sources.RTL); import yolith.__main__"
    command = [sys.executable, "-c", script, "run", "gpr", pictures / "00.png"]
    environment = os.environ | {"PYTHONPATH": str(site)}
    outcome = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stderr
    assert outcome.stdout.startswith(str(site)) and " cycles " in outcome.stdout


def test_the_simulator_needs_no_cxx_library_from_the_python_that_loads_it():
    """A system's Python has loaded the system's library, which is older than that of conda's compiler."""
    needed = subprocess.run(["ldd", verilate.build(TARGETS["tiny"])], capture_output=True, text=True).stdout
    assert "libc.so" in needed and "libstdc++" not in needed


def test_the_steps_for_a_pynq_install_every_dependency():
    """They cannot leave that to pip, since NumPy, OpenCV and Pillow have no wheels for a 32-bit ARM."""
    steps = (ROOT / "docs/board-zynq.md").read_text(encoding="utf-8").split()
    debian = {"numpy": "python3-numpy", "opencv-python-headless": "python3-opencv", "pillow": "python3-pil"}
    needed = [Requirement(text).name for text in SETTINGS["project"]["dependencies"]]
    assert [name for name in needed if debian.get(name, name) not in steps] == []


def test_every_dependency_has_both_bounds_and_is_tested_within_them():
    project = SETTINGS["project"]
    groups = SETTINGS["build-system"]["requires"], project["dependencies"], *project["optional-dependencies"].values()
    for requirement in (Requirement(text) for group in groups for text in group if not text.startswith("yolith[")):
        operators = {each.operator for each in requirement.specifier}
        assert operators >= {">=", "<"} or operators == {"=="}, requirement
        assert version(requirement.name) in requirement.specifier, requirement


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """The one folder in which programs are looked for. The cache is empty."""
    monkeypatch.setenv("YOLITH_CACHE", str(tmp_path / "my cache"))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    return tmp_path


def test_without_verilator_it_says_how_to_get_it(tools, monkeypatch, command, pictures):
    monkeypatch.setenv("PATH", str(tools))
    outcome = command("run", ROOT / "tests/fixtures/v1.ylt", pictures / "00.png")
    assert outcome.status == 2 and "conda install -c conda-forge verilator" in outcome.err


def install(tools, script=VERILATOR):
    (tools / "verilator").write_text(script)
    (tools / "verilator").chmod(0o755)


def test_a_variable_of_an_outer_make_does_not_reach_verilator_s(tools, monkeypatch):
    """This is the environment that `make system LINK=ethernet` gives, and LINK is also Verilator's linker."""
    monkeypatch.setenv("MAKEFLAGS", " -- LINK=ethernet")
    monkeypatch.setenv("LINK", "ethernet")
    (tools / "own.mk").write_text("LINK = c++\nall:\n\tmkdir obj_dir && echo $(LINK) > obj_dir/libyolith.so\n")
    install(tools, f'#!/bin/sh\nmake -f "{tools}/own.mk"\n')
    assert verilate.build(TARGETS["tiny"]).read_text() == "c++\n"


def test_two_runs_at_once_share_one_build(tools):
    install(tools)
    with ThreadPoolExecutor() as pool:
        built = list(pool.map(lambda target: verilate.build(target).read_text(), [TARGETS["tiny"]] * 2))
    assert built == ["whole\n"] * 2 and (tools / "my cache.log").read_text() == "built\n"


def test_interrupted_build_leaves_no_library(tools, monkeypatch, command, pictures):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    install(tools)
    monkeypatch.setattr(Path, "replace", interrupt)
    assert command("run", ROOT / "tests/fixtures/v1.ylt", pictures / "00.png").status == 130
    assert [path.suffix for path in (tools / "my cache").iterdir() if path.suffix != ".lock"] == []


@pytest.mark.parametrize("left", ["", "who", "whale\n"])
def test_damaged_library_is_built_again(tools, left):
    install(tools)
    verilate.build(TARGETS["tiny"]).write_text(left)
    assert verilate.build(TARGETS["tiny"]).read_text() == "whole\n"


def test_library_that_no_longer_loads_is_built_again(tools):
    install(tools)
    verilate.build(TARGETS["tiny"])
    with pytest.raises(OSError, match=r"\.so"):  # nor does the stand-in's second
        RtlDevice(TARGETS["tiny"])
    assert (tools / "my cache.log").read_text() == "built\n" * 2


def test_read_only_cache_serves_what_it_holds(tools, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    install(tools)
    library = verilate.build(TARGETS["tiny"])
    with monkeypatch.context() as patch:  # permissions would not hold root back
        patch.setattr(os, "open", refuse)
        patch.setattr(os, "mkdir", refuse)
        assert verilate.build(TARGETS["tiny"]) == library
        with pytest.raises(YolithError, match=r"my cache: .*Read-only.*set YOLITH_CACHE"):
            verilate.build(TARGETS["tiny"], optimise=False)


def test_build_that_never_ends_is_stopped_with_its_children(tools, monkeypatch):
    os.mkfifo(tools / "held")
    held = os.open(tools / "held", os.O_RDONLY | os.O_NONBLOCK)
    install(tools, f'#!/bin/sh\nsleep 1000 > "{tools}/held" &\nwait\n')
    monkeypatch.setenv("YOLITH_TIME_LIMIT", "0.5")
    with pytest.raises(YolithError, match=r"verilator did not end within 0\.5 seconds"):
        verilate.build(TARGETS["tiny"])
    os.set_blocking(held, True)
    with os.fdopen(held) as pipe:
        assert pipe.read() == "", "the end of a pipe comes only when its last writer has gone"


def test_build_in_a_full_temporary_folder_names_it(tools):
    install(tools, "#!/bin/sh\necho 'cc1plus: error writing to a.s: No space left on device' >&2\nexit 2\n")
    with pytest.raises(YolithError, match=f"^{tempfile.gettempdir()}: the temporary folder is full"):
        verilate.build(TARGETS["tiny"])


@pytest.mark.parametrize(("ci", "summary"), [("", "2 skipped"), ("true", "1 failed, 1 error")])
def test_a_skip_fails_under_ci(tmp_path, ci, summary):
    (tmp_path / "conftest.py").write_bytes((ROOT / "conftest.py").read_bytes())
    (tmp_path / "test_a.py").write_text("import pytest\ndef test_a(): pytest.skip('no data')")
    (tmp_path / "test_b.py").write_text("import pytest\npytest.importorskip('absent')")
    command = [sys.executable, "-m", "pytest", "--continue-on-collection-errors", f"-opythonpath={ROOT}"]
    environment = os.environ | {"CI": ci, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    assert summary in subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout
