import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    """The folder of outside models and data: ../shared, or what YOLITH_SHARED names."""
    folder = Path(os.environ.get("YOLITH_SHARED", ROOT.parent / "shared"))
    if not (folder / "models").is_dir():
        reason = f"needs the outside models and data, which are not in {folder} (set YOLITH_SHARED)"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    return folder
