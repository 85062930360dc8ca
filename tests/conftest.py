import json
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "encoder" in getattr(item, "fixturenames", ()):
            item.add_marker("encoders")
        if item.get_closest_marker("encoders") and not find_spec("sentence_transformers"):
            item.add_marker(pytest.mark.skip("needs lsmm[encoders]: run `make test-encoders`"))


@pytest.fixture(scope="session")
def encoder():
    """The real all-MiniLM-L6-v2. A test that asks for it is marked `encoders`."""
    from lsmm.preparation.encoders import open_encoder

    return open_encoder("all-MiniLM-L6-v2")


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party files beside the checkout, which may not be committed."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the third-party data in ../shared")
    return folder


@pytest.fixture(scope="session")
def golden():
    return json.loads((ROOT / "tests/data/golden.json").read_text())
