import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from lsmm._support.stored import restore, state_of
from lsmm.datasets.dataset import Dataset
from lsmm.errors import DataWarning, InputError
from lsmm.preparation import encoders
from lsmm.preparation.encoders import fetch_encoder, open_encoder

TEXTS = ["The tap drips.", "My roses have wilted in the heat", " ", "The tap drips."]


def texts(cells, labels=(), **more):
    nothing = np.zeros((len(cells), len(labels)))
    return Dataset(np.zeros((len(cells), 1)), nothing, ["x"], labels, texts={"body": np.array(cells, object)}, **more)


def refusal(call, *arguments):
    with pytest.raises(InputError) as caught:
        call(*arguments)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.fixture(scope="module")
def fetched(encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    assert fetch_encoder("all-MiniLM-L6-v2", folder) == encoder.revision
    return folder


@pytest.fixture
def folder(fetched, tmp_path):
    """A copy for `edit` to change."""
    return shutil.copytree(fetched, tmp_path / "copy", copy_function=os.link)


def edit(file, change):
    content = json.loads(file.read_text())
    file.unlink()
    file.write_text(json.dumps(change(content)))


def test_the_vectors_are_the_librarys_in_any_batch(encoder, fetched, monkeypatch):
    from sentence_transformers import SentenceTransformer

    monkeypatch.setattr(encoders, "_BATCH", 1)
    data = encoder.embed(texts(TEXTS, ["water_pipes", "gardenCare"], label_descriptions=["", "plants and lawns"]))
    twin = SentenceTransformer(str(fetched)).encode([*TEXTS[:2], "water pipes", "garden Care: plants and lawns"])
    np.testing.assert_allclose(np.vstack([data.embeddings[:2], data.label_embeddings]), twin, atol=1e-5)
    assert not data.embeddings[2].any() and (data.embeddings[3] == data.embeddings[0]).all()
    assert (data.embeddings[:2] @ data.label_embeddings.T).argmax(axis=1).tolist() == [0, 1]


def test_text_columns_are_read_as_one_text(encoder):
    columns = {"title": np.array(["The tap", "", "cut \ud83d"], object), "body": np.array(["drips.", "", ""], object)}
    joined = encoder.embed(replace(texts(TEXTS[:3]), texts=columns))
    expected = encoder.embed(texts(["The tap drips.", "", "cut ?"]))
    np.testing.assert_allclose(joined.embeddings, expected.embeddings, atol=1e-5)
    assert "Name its column with `text`" in refusal(encoder.embed, replace(joined, texts={}))


def test_it_says_how_much_of_a_long_text_is_read(encoder):
    with pytest.warns(DataWarning, match="first 256 tokens .* 2 of 3 texts are longer"):
        data = encoder.embed(texts(["tap " * 254, "tap " * 254 + "roses", "tap " * 10**6], ["a"]))
    np.testing.assert_allclose(data.embeddings[1:], data.embeddings[[0, 0]], atol=1e-5)


@pytest.mark.parametrize(
    ("settings", "before_text", "before_name"),
    [
        ({"prompts": {"query": "find: ", "document": "note: "}}, "note: ", "find: "),
        ({"prompts": {"query": "find: ", "passage": "note: "}}, "note: ", "find: "),
        ({"prompts": {"sort": "sort this: "}, "default_prompt_name": "sort"}, "sort this: ", "sort this: "),
    ],
)
def test_a_models_prompts_are_used(encoder, folder, settings, before_text, before_name):
    edit(folder / "config_sentence_transformers.json", lambda config: config | settings)
    data = open_encoder(folder).embed(texts(["a tap"], ["pipes"]))
    expected = encoder.embed(texts([before_text + "a tap", before_name + "pipes"])).embeddings
    np.testing.assert_allclose(np.vstack([data.embeddings, data.label_embeddings]), expected, atol=1e-5)


def test_a_saved_encoder_needs_no_network(encoder, fetched, hub, capsys):
    loaded, expected = restore(encoders.Encoder, state_of(encoder)), encoder.embed(texts(TEXTS)).embeddings
    assert (loaded.name, len(loaded.revision)) == ("sentence-transformers/all-MiniLM-L6-v2", 40)
    encoders._load.cache_clear()
    for each in loaded, loaded, loaded.moved_to(fetched):
        np.testing.assert_array_equal(each.embed(texts(TEXTS)).embeddings, expected)
    assert (encoders._load.cache_info().misses, hub.requests, capsys.readouterr().err) == (2, [], "")


@pytest.mark.parametrize(
    ("file", "settings"),
    [
        ("1_Pooling/config.json", {"pooling_mode_mean_tokens": False, "pooling_mode_cls_token": True}),
        ("sentence_bert_config.json", {"max_seq_length": 250}),
        ("config_sentence_transformers.json", {"prompts": {"query": "find: "}}),
        ("config_sentence_transformers.json", {"truncate_dim": 64}),
    ],
)
def test_an_encoder_that_gives_other_vectors_is_refused(encoder, folder, file, settings):
    edit(folder / file, lambda config: config | settings)
    assert "gives other vectors" in refusal(encoder.moved_to(folder).embed, texts(TEXTS))


@pytest.mark.parametrize(
    ("file", "change"),
    [
        ("modules.json", lambda modules: [modules[0] | {"type": "own.Model"}, *modules[1:]]),
        ("config.json", lambda config: config | {"auto_map": {"AutoModel": "own.Model"}}),
    ],
)
def test_a_models_own_code_is_never_run(folder, tmp_path, file, change):
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nclass Model: ...")
    edit(folder / file, change)
    assert "needs code of its own" in refusal(open_encoder, folder)
    assert not (tmp_path / "ran").exists()


def test_a_model_cannot_ask_for_compiled_code(folder, hub):
    edit(folder / "config.json", lambda config: config | {"attn_implementation": "nobody/attention"})
    assert open_encoder(folder)._model.transformers_model.config._attn_implementation == "sdpa"
    assert not hub.requests


def test_pickled_and_damaged_weights_are_refused(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    assert "pickled ones can run code" in refusal(open_encoder, folder)
    (folder / "model.safetensors").write_text("cut off")
    assert "cannot be used" in refusal(open_encoder, folder)


@pytest.mark.parametrize("way", ["beside another", "as a shard"])
def test_no_other_way_leads_to_a_pickle(folder, way, monkeypatch):
    monkeypatch.setattr("torch.load", lambda *_, **__: pytest.fail("A file was unpickled."))
    if way == "as a shard":
        (folder / "model.safetensors").rename(folder / "spare.safetensors")
        (folder / "shard.bin").write_text("")
        (folder / "model.safetensors.index.json").write_text('{"metadata": {}, "weight_map": {"a": "shard.bin"}}')
    else:
        (folder / "3_Dense").mkdir()
        (folder / "3_Dense/config.json").write_text('{"in_features": 384, "out_features": 8}')
        (folder / "3_Dense/pytorch_model.bin").write_text("")
        (folder / "3_Dense/spare.safetensors").write_text("")
        dense = {"idx": 3, "name": "3", "path": "3_Dense", "type": "sentence_transformers.models.Dense"}
        edit(folder / "modules.json", lambda modules: [*modules, dense])
    assert "pickled ones can run code" in refusal(open_encoder, folder)


@pytest.mark.parametrize("change", [{"num_hidden_layers": 7}, {"intermediate_size": 64}])
def test_weights_that_do_not_fit_the_architecture_are_refused(folder, change):
    edit(folder / "config.json", lambda config: config | change)
    assert "cannot be used" in refusal(open_encoder, folder)


def test_a_prompt_can_be_given_and_is_saved(encoder, fetched):
    prompted = restore(encoders.Encoder, state_of(open_encoder(fetched, prompt="query: ")))
    data = prompted.embed(texts(["a tap"], ["pipes"]))
    expected = encoder.embed(texts(["query: a tap", "query: pipes"])).embeddings
    np.testing.assert_allclose(np.vstack([data.embeddings, data.label_embeddings]), expected, atol=1e-5)


def test_first_calls_from_many_threads_load_once_and_keep_standard_error(encoder):
    encoders._load.cache_clear()
    before = sys.stderr
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(lambda _: encoder.embed(texts(TEXTS)).embeddings, range(6)))
    assert (encoders._load.cache_info().misses, sys.stderr) == (1, before)
    np.testing.assert_allclose(found, [found[0]] * 6, atol=1e-6)


def test_a_folder_that_is_not_there(tmp_path):
    assert "is neither a folder nor a name" in refusal(open_encoder, tmp_path / "gone")
    saved = encoders.Encoder(str(tmp_path / "gone"), None, 512, np.ones((3, 4), np.float32))
    assert "is gone. Name its new place" in refusal(saved.embed, texts(TEXTS))


def test_a_missing_extra(tmp_path, monkeypatch):
    for name in ("sentence_transformers", "huggingface_hub"):
        monkeypatch.setitem(sys.modules, name, None)
    for name in ("all-MiniLM-L6-v2", tmp_path):
        assert "needs the extra lsmm[encoders]" in refusal(open_encoder, name)


@pytest.mark.encoders
def test_nothing_imports_pytorch_until_an_encoder_is_used():
    program = (
        "import sys, lsmm.cli, lsmm.preparation.encoders; from lsmm import fit_model, load_model, save_model;"
        "sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
