import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_every_pitfall_names_tests_that_exist():
    for pitfall in tomllib.loads((ROOT / "tests/pitfalls.toml").read_text(encoding="utf-8"))["pitfall"]:
        assert pitfall["tests"], pitfall["name"]
        for file, name in (test.split("::") for test in pitfall["tests"]):
            assert f"\ndef {name}(" in (ROOT / file).read_text(encoding="utf-8"), f"{file} has no {name}"
