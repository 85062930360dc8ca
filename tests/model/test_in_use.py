"""A model in a program: its table, its rules, and the rows that it does not know."""

import csv
import io
import re
import runpy
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from lsmm import AutoLSMM, fit_model, load_dataset, load_model, save_model
from lsmm._support.files import ROOT
from lsmm.cli import main
from lsmm.datasets.dataset import Dataset
from lsmm.errors import DataWarning, InputError
from lsmm.model.tagging import rounded
from lsmm.preparation.familiarity import learn_familiarity
from lsmm.preparation.terms import RULES, Terms

EXAMPLES = ROOT / "examples"
NEW = EXAMPLES / "new_tickets.csv"
INPUTS = Path(__file__).parents[1] / "datasets/inputs"
FOREIGN = "my parcel xylophones quietly juggle seventeen purple walruses beneath crumbling lighthouses every equinox"
pytestmark = pytest.mark.filterwarnings("ignore::lsmm.errors.DataWarning")


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    file = tmp_path_factory.mktemp("model") / "tickets.lsmm"
    save_model(fit_model(load_dataset(EXAMPLES / "tickets.csv", text="message", tags="topics", id="ticket")), file)
    return file


@pytest.fixture
def model(file):
    return load_model(file)


def numbers(n_rows, seed, shift=0):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(n_rows, 4)) + shift
    Y = X[:, :3] + generator.normal(0, 0.5, (n_rows, 3)) > 0.3
    return Dataset(X * [1, 1, 1, 1000], Y, list("abcd"), list("xyz"))


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--review --keep message", {"review": True, "keep": "message"}),
        ("--best 2 --label-threshold billing=0.001", {"best": 2, "label_thresholds": {"Billing": 0.001}}),
    ],
)
def test_tag_gives_the_table_of_predict(file, model, capsys, monkeypatch, flags, options):
    assert main(["predict", str(file), str(NEW), *flags.split()]) == 0
    expected = pd.read_csv(io.StringIO(capsys.readouterr().out), keep_default_na=False)
    frame = pd.read_csv(NEW)
    for rows in (NEW, frame, frame.to_dict("records")):
        pd.testing.assert_frame_equal(model.tag(rows, **options), expected)
    assert model.tag(frame[:0], **options).columns.tolist() == expected.columns.tolist()
    assert model.tag([], **options).shape == (0, expected.shape[1])
    monkeypatch.setattr("lsmm.model.row_blocks._MOST_CHARACTERS", 120)
    pd.testing.assert_frame_equal(model.tag(NEW, **options), expected)


def test_kept_columns_stay_as_written_and_apart_from_ours(model):
    rows = [{"message": "late parcel", "code": "007", "labels": "=1+1", "items": "[1, 2]"}]
    table = model.tag(rows, keep=["code,labels", "items"])
    assert table.iloc[0, :5].to_dict() == {
        "row": 1,
        "code": "007",
        "labels_": "=1+1",
        "items": "[1, 2]",
        "labels": "delivery",
    }
    with pytest.raises(InputError, match="Did you mean 'code'"):
        model.tag(rows, keep="kode")


def test_no_use_changes_the_model_even_from_many_threads_at_first(file, model, tmp_path):
    def use(_):
        return model.tag(NEW, review=True, threshold="precision=0.8")

    with ThreadPoolExecutor(8) as pool:
        first, *others = pool.map(use, range(8))
    assert all(first.equals(other) for other in others)
    model.held_out_scores(all_rows=True).scores[:] = 0
    save_model(model, tmp_path / "used.lsmm")
    save_model(load_model(file), tmp_path / "unused.lsmm")
    assert (tmp_path / "used.lsmm").read_bytes() == (tmp_path / "unused.lsmm").read_bytes()


def test_tag_never_refits():
    model = fit_model(numbers(100, 0), "BR-KNN", folds=0)
    with pytest.raises(InputError, match=r"model\.threshold"):
        model.tag(numbers(5, 1), threshold="micro_f1")
    model.threshold = "micro_f1"
    assert len(model.tag(numbers(5, 1), review=True)) == 5


def test_setting_a_rule_takes_effect_and_is_saved_and_a_refused_one_changes_nothing(model, tmp_path):
    scores = model.predict_proba(NEW)
    model.threshold = 0.01
    model.label_thresholds = {"billing": 0.9}
    with pytest.raises(InputError, match="out of reach"):
        model.threshold = "precision=1"
    save_model(model, tmp_path / "m.lsmm")
    for each in (model, load_model(tmp_path / "m.lsmm")):
        assert (each.threshold, each.label_thresholds) == ("0.01", {"billing": "0.9"})
        assert np.array_equal(each.predict(NEW), scores > [0.01, 0.9, 0.01, 0.01])
    assert np.array_equal(model.predict(NEW, threshold=0.3), scores > [0.3, 0.9, 0.3, 0.3])
    assert np.array_equal(model.predict(NEW, label_thresholds={"*": 0.3}), scores > [0.3, 0.9, 0.3, 0.3])
    assert np.array_equal(model.predict(NEW, label_thresholds={}), scores > 0.01)


def test_a_labels_rule_leaves_the_others_to_the_classifier():
    plain, ruled = (fit_model(numbers(200, 0), "ML-KNN", label_thresholds=each) for each in (None, {"x": 0.99999}))
    new = numbers(50, 1)
    assert np.array_equal(ruled.predict(new), plain.predict(new) * [0, 1, 1])


def test_an_unfamiliar_row_gets_no_tag_under_a_target_precision(model):
    texts = ["my parcel is late", FOREIGN]
    assert model.tag(texts, review=True)["unfamiliar"].tolist() == [0, 1]
    assert model.predict(texts, at_least_one=True).any(axis=1).tolist() == [True, True]
    assert model.predict(texts, threshold="precision=0.8", at_least_one=True).any(axis=1).tolist() == [True, False]
    with pytest.warns(DataWarning, match="10 of 20 rows are unfamiliar"):
        model.predict(texts * 10)


@pytest.mark.parametrize("n_rows", [60, 300, 3000])
def test_numbers_are_unfamiliar_seldom_if_they_are_of_one_kind_and_mostly_if_not(n_rows):
    learned = [learn_familiarity(numbers(n_rows, seed), None).familiarity for seed in range(10)]
    assert np.mean([each.unfamiliar(numbers(2000, 99)).mean() <= 0.02 for each in learned]) >= 0.9
    assert np.mean([each.unfamiliar(numbers(200, 99, shift=4)).mean() for each in learned]) > 0.9


@pytest.mark.parametrize("method", ["AutoLSMM", "BR-KNN"])
def test_the_confidence_is_the_share_of_rows_that_are_right(method):
    model, new = fit_model(numbers(800, 0), method), numbers(4000, 1)
    confidence = model.tag(new, review=True)["confidence"].to_numpy()
    right = (model.predict(new) == new.Y).all(axis=1)
    for half in np.array_split(np.argsort(confidence), 2):
        assert confidence[half].mean() == pytest.approx(right[half].mean(), abs=0.08)


def test_stop_words_say_nothing_but_parts_of_words_do(model):
    assert model.predict(["the and of it", "To you!", "the parcels"], threshold=0.01).any(axis=1).tolist() == [0, 0, 1]
    german = fit_model(load_dataset(INPUTS / "de_train.csv", text="text", tags="tags"))
    assert german.tag(INPUTS / "de_new.csv")["labels"].tolist()[:4] == ["A", "A", "B", "A"]


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule[0])
def test_the_terms_are_scikit_learns_even_in_a_blob(rule):
    text = f"a to be, or not to be: {'abcdefghij' * 5}!"
    settings = {"analyzer": "char_wb"} if rule[0] == "runs" else {"token_pattern": rule[1]}
    expected = CountVectorizer(ngram_range=rule[2], **settings).build_analyzer()(text)
    assert list(Terms("text", *rule, []).analyzer()(text)) == expected


def test_scores_are_rounded_to_six_digits():
    values = np.append(np.random.default_rng(0).normal(size=200) * 10.0 ** np.arange(-15, 5).repeat(10), 0)
    assert rounded(values).tolist() == [float(f"{value:.6g}") for value in values]


def test_the_example_of_a_service(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(file, tmp_path)
    client = runpy.run_path(str(EXAMPLES / "serve.py"))["app"].test_client()
    [row] = client.post("/tag", json=[{"ticket": "N-1", "message": "The parcel is late."}]).json
    assert (row["ticket"], row["labels"], row["unfamiliar"]) == ("N-1", "delivery", 0)
    assert client.post("/tag", json=[]).json == []
    assert [client.post("/tag", json=bad).status_code for bad in (str(NEW), [{"text": "late"}])] == [400, 400]
    assert (EXAMPLES / "serve.py").read_text().partition("\n\n")[2] in (ROOT / "docs/python.md").read_text()


def test_tag_takes_any_iterator_and_refuses_what_is_no_rows(model):
    with NEW.open() as file:
        pd.testing.assert_frame_equal(model.tag(csv.DictReader(file)), model.tag(NEW))
    assert model.tag(iter([])).empty
    for bad in (None, 3, {}, [{"message": "late"}, "late"]):
        with pytest.raises(InputError):
            model.tag(bad)


def test_tags_can_be_assigned_to_the_frame_that_they_are_of(model):
    frame = pd.read_csv(NEW)[::-1].copy()
    frame["labels"] = model.tag(frame)["labels"]
    assert frame.set_index("ticket")["labels"].to_dict() == model.tag(NEW).set_index("ticket")["labels"].to_dict()
    assert model.tag(frame.set_index("ticket")).sort_values("ticket").index[0] == "N-1"


@pytest.mark.parametrize("options", [{}, {"review": True, "best": 2, "keep": "message,note"}])
def test_an_empty_batch_has_the_columns_and_types_of_a_full_one(model, options):
    frame = pd.read_csv(NEW).assign(note="none")
    assert model.tag(frame[:0], **options).dtypes.equals(model.tag(frame, **options).dtypes)


@pytest.mark.parametrize("text", [{}, {"note": "all is well"}])
def test_a_gap_is_unfamiliar_only_in_a_column_that_seldom_has_one(text):
    def table(seed):
        generator = np.random.default_rng(seed)
        frame = pd.DataFrame(generator.normal(size=(1000, 3)), columns=["size", "age", "y"])
        frame["age"] = frame["age"].where(generator.random(1000) < 0.7)
        frame["city"] = generator.choice(list("abcdef"), 1000)
        frame["street"] = [f"s{number}" for number in generator.zipf(1.6, 1000)]
        return frame.assign(y=frame["y"] > 0, **text)

    data = load_dataset(table(0), labels="y", nominal=["city", "street"], text=list(text))
    model = fit_model(data, "BR-KNN", folds=0)

    def share(**changes):
        return model.tag(table(1).assign(**changes), review=True)["unfamiliar"].mean()

    assert share() <= 0.02
    assert share(age=np.nan) < 0.1
    assert min(share(size=np.nan), share(city="elsewhere"), share(city=None)) > 0.9


def test_top_keeps_the_rule_of_a_bare_classifier_and_says_when_it_drops_a_default(file, tmp_path, capsys):
    data = numbers(100, 0)
    classifier = AutoLSMM(threshold=0.9).fit(data.X, data.Y)
    save_model(classifier, tmp_path / "bare.lsmm")
    pd.DataFrame(data.X, columns=["x1", "x2", "x3", "x4"]).to_csv(tmp_path / "rows.csv", index=False)
    assert main(["predict", str(tmp_path / "bare.lsmm"), str(tmp_path / "rows.csv"), "--top", "1"]) == 0
    tagged = pd.read_csv(io.StringIO(capsys.readouterr().out))["labels"].notna()
    assert tagged.tolist() == classifier.predict(data.X).any(axis=1).tolist() != [True] * 100
    main(["describe", str(tmp_path / "bare.lsmm")])
    assert "the method's own, 0.9" in capsys.readouterr().out
    main(["predict", str(file), str(NEW), "--top", "2"])
    assert "add --threshold micro_f1" in capsys.readouterr().err


def test_score_says_that_the_thresholds_were_chosen_on_its_rows(tmp_path, capsys):
    checked = EXAMPLES / "checked_tickets.csv"
    data = load_dataset(EXAMPLES / "first_tickets.csv", text="message", tags="topics", id="ticket")
    save_model(fit_model(data, validation=checked), tmp_path / "m.lsmm")
    main(["describe", str(tmp_path / "m.lsmm")])
    assert re.search(r"validation +'checked_tickets.csv'", capsys.readouterr().out)
    for flags, is_said in (([], True), (["--threshold", "0.5"], False)):
        assert main(["score", str(tmp_path / "m.lsmm"), str(checked), *flags]) == 0
        assert ("chosen on 20 of these 20 rows" in capsys.readouterr().err) == is_said


def test_the_parts_of_a_blob_are_explained_under_one_name():
    terms = Terms("text", *RULES[2], ["ab", "zz"])
    assert terms.owners(f"cab, {'ab' * 500} {'+ab' * 100} cab") == {0: {"text:cab": 2, "text:(long strings)": 600}}


def test_columns_with_heavy_tails_make_few_new_rows_unfamiliar():
    X = np.random.default_rng(0).lognormal(sigma=3, size=(2300, 100))
    data = Dataset(X, np.empty((2300, 0)), list(map(str, range(100))), [])
    assert learn_familiarity(data.take(slice(300)), None).familiarity.unfamiliar(data)[300:].mean() <= 0.02


def test_a_text_of_words_that_training_hardly_had_is_unfamiliar():
    generator = np.random.default_rng(0)
    texts = [" ".join([*(f"common{n}" for n in generator.choice(40, 8, False)), f"rare{row}"]) for row in range(400)]
    model = fit_model(load_dataset(pd.DataFrame({"text": texts, "y": [0, 1] * 200}), labels="y", text="text"), "BR-KNN")
    new = [" ".join(f"{kind}{n}" for n in range(9)) for kind in ("common", "rare")]
    assert model.tag(new, review=True)["unfamiliar"].tolist() == [0, 1]
