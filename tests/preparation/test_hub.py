"""Downloads, from a mock Hub on loopback."""

import json

import numpy as np
import pytest

from lsmm._support.stored import restore, state_of
from lsmm.errors import DataWarning, InputError
from lsmm.preparation import hub as client
from lsmm.preparation.encoder_files import needed_files
from lsmm.preparation.encoders import Encoder
from lsmm.preparation.hub import parse_name, snapshot

MODULES = [{"path": "", "type": "sentence_transformers.models.Transformer"}, {"path": "pool", "type": "Pooling"}]
NEEDED = ["modules.json", "config.json", "tokenizer.json", "pool/config.json", "model.safetensors"]
SPARE = ["pytorch_model.bin", "other.safetensors", "onnx/config.json", "onnx/model.safetensors", "corpus.txt", "a.json"]


@pytest.fixture
def stocked(hub, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(client, "_SECONDS_WITH_CACHE", 0.5)
    hub.files = {name: name.encode() for name in NEEDED + SPARE}
    hub.files |= {"modules.json": json.dumps(MODULES).encode(), "model.safetensors": bytes(3_000_000)}
    return hub


def saved(revision):
    return Encoder("mock/model", revision, 512, np.ones((3, 4), np.float32))


def files_in(folder):
    return sorted(str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file())


@pytest.mark.encoders
def test_only_the_needed_files_are_fetched_and_their_size_is_said_first(stocked):
    with pytest.warns(DataWarning, match=f"Downloading the encoder mock/model@{'a' * 40}, 3 MB"):
        folder = snapshot(*parse_name("mock/model@v1"))
    assert (folder.name, files_in(folder)) == ("a" * 40, sorted(NEEDED))
    stocked.requests.clear()
    assert (snapshot("mock/model", "a" * 40), stocked.requests) == (folder, [])


@pytest.mark.encoders
@pytest.mark.filterwarnings("ignore:Downloading")
def test_a_model_file_gets_a_large_encoder_only_if_the_user_names_it(stocked, monkeypatch):
    monkeypatch.setattr(client, "MOST_UNASKED_MEGABYTES", 2)
    with pytest.raises(InputError, match=r"3 MB.*`encoder=mock/model`"):
        saved("a" * 40)._model  # noqa: B018
    assert not any(request.endswith(".safetensors") for request in stocked.requests)
    stocked.requests.clear()
    assert saved("a" * 40).moved_to("mock/model").revision == "a" * 40
    assert "/api/models/mock/model" not in stocked.requests  # its newest revision is not asked for
    assert files_in(snapshot("mock/model", "a" * 40, is_asked_for=False)) == sorted(NEEDED)


@pytest.mark.encoders
@pytest.mark.filterwarnings("ignore:Downloading")
@pytest.mark.parametrize("state", ["down", "hangs", "portal"])
def test_a_warm_cache_stands_in_for_the_hub(stocked, state):
    folder = snapshot("mock/model", None)
    stocked.state = state
    with pytest.warns(DataWarning, match="gave no answer.* the cached mock/model@a{40} is used"):
        assert snapshot("mock/model", None) == folder


@pytest.mark.encoders
@pytest.mark.parametrize(
    ("state", "message"), [("up", "is not on the Hugging"), ("down", "Check the net"), ("portal", "Check the net")]
)
def test_without_a_cache_the_cause_is_named(stocked, state, message):
    stocked.state = state
    with pytest.raises(InputError, match=message):
        snapshot("nobody/nothing", None)


@pytest.mark.parametrize("revision", ["main", "refs/pr/1", "a" * 39, "../" + "a" * 37])
def test_a_saved_revision_must_be_a_commit(revision):
    restore(Encoder, state_of(saved("a" * 40)))
    with pytest.raises(ValueError, match="no commit"):
        restore(Encoder, state_of(saved(revision)))


def test_shards_are_needed_only_in_the_place_of_one_file():
    shards = ["model.safetensors.index.json", "model-1-of-2.safetensors", "model-2-of-2.safetensors"]
    assert needed_files(shards, []) == shards
    assert needed_files([*shards, "model.safetensors"], []) == ["model.safetensors"]
