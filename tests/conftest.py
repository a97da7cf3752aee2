import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared_data():
    """Finds a third-party data set, which is never part of the project."""

    def find(name):
        folder = Path(os.environ.get("SUBSTRATE_TEST_DATA", ROOT.parent / "shared" / "data"))
        if not (folder / name).is_file():
            reason = f"{name} is not in {folder}; point SUBSTRATE_TEST_DATA at its folder"
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
        return folder / name

    return find
