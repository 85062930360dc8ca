"""The matches of labels' names with texts, and what AutoLSMM makes of them."""

from dataclasses import replace

import numpy as np
import pytest

from lsmm import AutoLSMM, fit_model, load_model, save_model
from lsmm._support import memory
from lsmm.auto import folds
from lsmm.datasets.dataset import Dataset
from lsmm.errors import InputError, TooLargeError
from lsmm.preparation.label_names import NameMatcher, has_label_list, mentioned

NAMES = ["kalman-filter", "batteries", "gearBox", "camera", "wheel", "sonar", "python", "wiring", "gripper", "drone"]


def dataset(texts, names, Y=None, **others):
    Y = np.ones((len(texts), len(names))) if Y is None else Y
    return Dataset(np.zeros((len(texts), 1)), Y, ["x"], names, texts={"text": np.array(texts, object)}, **others)


def matches(data):
    return NameMatcher().fit(data).transform(data)


def runs(text):
    padded = [f" {word} " for word in text.split()]
    return {word[i : i + size] for word in padded for size in (3, 4, 5) for i in range(len(word) - size + 1)}


def test_the_share_of_a_names_runs_is_its_formula():
    texts, names = ["tuning kalman filters", "a battery and a filter", "gear box", "", "box of gears"], NAMES[:3]
    expected = np.empty((5, 3))
    for label, name in enumerate(["kalman filter", "batteries", "gear box"]):
        weights = {run: 0.1 + np.log(6 / (1 + sum(run in runs(text) for text in texts))) for run in runs(name)}
        expected[:, label] = [sum(weights.get(run, 0) for run in runs(text)) / sum(weights.values()) for text in texts]
    found = matches(dataset(texts, names))
    np.testing.assert_allclose(found[:, :, 0], expected**4, atol=1e-6)
    np.testing.assert_allclose(found[:, :, 2], expected - expected.mean(axis=0), atol=1e-6)
    assert mentioned(found).tolist() == [True, False, True, False, True]


@pytest.mark.parametrize(
    ("name", "text"),
    [("C++", "Is c++ fast?"), ("大阪", "明日は大阪に行く"), ("Суп", "СУП, хлеб"), ("हिन्दी", "हिन्दी भाषा")],
)
def test_a_name_is_found_in_any_script(name, text):
    assert matches(dataset([text, "c 東京 хлеб भाषा"], [name]))[:, 0, 0] == pytest.approx([1, 0], abs=1e-3)


@pytest.mark.parametrize("names", [["0", "1", "2.5"], ["label_1", "label_2", "Label 3"]])
def test_numbers_are_no_names_but_their_descriptions_count(names):
    texts = ["label 1 is a refund", "2.5 parcels"]
    assert matches(dataset(texts, names)) is None
    found = matches(dataset(texts, names, label_descriptions=["refunds", "late parcel", ""]))
    assert found[:, :2, 0].argmax(axis=0).tolist() == [0, 1]
    assert np.isnan(found[:, 2]).all()


def test_meanings_are_centred_so_that_no_name_is_every_texts_nearest():
    texts = np.float32([[9, 1, 0], [9, 0, 1], [9, -1, -1]])
    names = np.float32([[5, 1, 0], [5, 0, 1], [9, -1, -1]])
    data = dataset(["a", "b", "c"], NAMES[:3], embeddings=texts, label_embeddings=names)
    assert (texts @ names.T).argmax(axis=1).tolist() == [2, 2, 2]
    assert matches(data)[:, :, -1].argmax(axis=1).tolist() == [0, 1, 2]
    with pytest.raises(InputError, match="Pass their text"):
        NameMatcher().fit(data).transform(replace(data, embeddings=None))


def questions(n_rows, seed, n_used):
    """Each names its label among filler, and the features say nothing."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(n_used, size=n_rows)
    texts = [f"how do I fix my {NAMES[label].replace('B', ' b')} today" for label in labels]
    return replace(dataset(texts, NAMES, np.eye(10)[labels]), X=rng.normal(size=(n_rows, 1)))


def test_a_label_with_a_name_and_no_example_is_predicted(tmp_path):
    train, new = questions(60, 0, n_used=7), questions(40, 1, n_used=10)
    matcher = NameMatcher().fit(train, listed=has_label_list(train))
    save_model(AutoLSMM(verbose=False).fit(train.X, train.Y, name_matches=matcher.transform(train)), tmp_path / "m")
    model, names = load_model(tmp_path / "m"), matcher.transform(new)
    np.testing.assert_array_equal(model.predict(new.X, names), new.Y)
    influence = next(model.explain_labels(new.X, name_matches=names))
    assert influence.name.argmax() == new.Y[0].argmax() and influence.name.max() > 3
    with pytest.raises(InputError, match="Pass `name_matches`"):
        model.predict(new.X)


def test_a_tag_that_is_only_known_from_its_one_row_earns_nothing_there():
    data = questions(60, 0, n_used=9)
    data.Y[0], data.texts["text"][0] = np.eye(10)[9], "my drone"
    assert not has_label_list(data)
    scores = AutoLSMM(verbose=False).fit(data.X, data.Y, name_matches=matches(data)).held_out_scores().scores
    assert scores[0, 9] < 0.05 < 0.8 < np.median(scores[data.Y == 1])
    assert NameMatcher().fit(data.take(slice(1, None)), listed=False).named_.tolist() == [True] * 9 + [False]


def tagged_texts(n_rows):
    rng = np.random.default_rng(0)
    words = rng.choice([*NAMES, "C++", "why", "Is", "my", "broken?", "a", "slow"], (n_rows, 20))
    Y = np.array([[name in row[:5] for name in NAMES] for row in words])
    return dataset([" ".join(row) for row in words], NAMES, Y)


def test_the_gist_of_texts_gives_their_matches_but_not_their_wording():
    data = tagged_texts(300)
    matcher = NameMatcher().fit(data)
    gist = matcher.gist(data)
    np.testing.assert_allclose(matcher.matches(gist), matcher.transform(data), atol=1e-6)
    assert matcher.n_measures == matcher.transform(data).shape[2]
    assert all(text.split()[:12] == sorted(text.split()[:12]) for text in gist.texts)


def test_a_saved_model_that_scored_a_sample_can_score_all_its_rows(monkeypatch, tmp_path):
    monkeypatch.setattr(folds, "_FEWEST_SCORED", 40)
    monkeypatch.setattr(folds, "_MOST_SCORES", 0)
    data = tagged_texts(90)
    save_model(fit_model(data), tmp_path / "model.lsmm")
    model = load_model(tmp_path / "model.lsmm")
    assert len(model.held_out_scores().rows) == 40
    expected = model.classifier.held_out_scores(True, model.matcher.transform(data)).scores
    np.testing.assert_allclose(model.held_out_scores(all_rows=True).scores, expected, atol=1e-4)


def test_too_many_named_labels_are_refused_before_they_are_matched(monkeypatch):
    names = [f"{first}{second}{third}" for first in NAMES for second in NAMES for third in NAMES]
    data = dataset(["a wheel"] * 2000, names, np.tile(np.eye(1000), (2, 1)))
    monkeypatch.setattr(memory, "available_bytes", lambda: 2 * 10**8)
    monkeypatch.setattr(NameMatcher, "transform", lambda *_: pytest.fail("the names were matched"))
    with pytest.raises(TooLargeError, match="1,000 labels"):
        fit_model(data)
