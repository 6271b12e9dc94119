import pytest
from filelock import FileLock

import yolith


@pytest.fixture(scope="session")
def tiny_network(request, run_folder):
    """The path of `small_model`, compiled once a run for the target `tiny`."""
    path = run_folder / "tiny.ylt"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            model, pictures = map(request.getfixturevalue, ("small_model", "pictures"))
            yolith.compile(model, pictures, target="tiny").save(path)
    return path
