import json
import zipfile
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from made_up_studies import PROVENANCE
from scipy import sparse, stats
from scipy.io import savemat

from lsmm._support.files import REFERENCE, ROOT
from lsmm.errors import InputError
from lsmm.evaluation.metric_names import METRICS
from lsmm.hubness import k_occurrence, measure_hubness, similarity_matrix
from lsmm.papers.hubness import synthetic
from lsmm.papers.hubness.centering import compare_studies
from lsmm.papers.hubness.corpora import PREPROCESSINGS, SOURCES, read_corpus
from lsmm.papers.hubness.documents import classify_documents
from lsmm.papers.hubness.report import write_report
from lsmm.papers.hubness.settings import TITLES, read_frame, write_frame

PUBLISHED = ROOT / "data/hubness_published.csv"


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    """Three topics over one vocabulary, in the layout of Reuters-52."""
    rng = np.random.default_rng(0)
    words = ["null", "nan", "the", *(f"w{a}{b}" for a in "abcdefghij" for b in "klmnopqrst")]
    topics = rng.dirichlet(np.full(len(words), 2), 3)
    lines = [f"topic{i % 3}\t{' '.join(rng.choice(words, 15, p=topics[i % 3]))}\n" for i in range(80)]
    path = tmp_path_factory.mktemp("corpus") / "texts.txt"
    path.write_text("".join(lines))
    return [path]


@pytest.fixture(scope="module")
def tabulated(texts):
    """The same documents, measured as a corpus that the slides tabulate."""
    path = texts[0].with_suffix(".zip")
    with zipfile.ZipFile(path, "w") as archive:
        for number, line in enumerate(texts[0].read_text().splitlines()):
            topic, text = line.split("\t")
            archive.writestr(f"transcriptions/{topic}/{number}", text)
    return read_corpus("reuters_transcribed", [path]), classify_documents("reuters_transcribed", [path])


def write_study(folder, gain):
    """Every score is larger by about `gain`, except macro-AUC, which is undefined in a fold."""
    rng = np.random.default_rng(round(10 * gain))
    keys = [(name, method, fold) for name in ("NA", "<b>$x$") for method in ("BR-KNN", "ML-KNN") for fold in range(5)]
    fits = pd.DataFrame(keys, columns=["dataset", "method", "fold"])
    scores = fits.merge(pd.DataFrame({"metric": [*METRICS, "micro_f1", "a_users_own"]}), how="cross")
    is_auc = scores["metric"] == "macro_auc"
    scores["value"] = np.where(is_auc, 0.5, 0.3 + gain + rng.normal(0, 0.01, len(scores)))
    scores.loc[is_auc & (scores["fold"] == round(10 * gain)), "value"] = np.nan
    fits["skewness"] = np.where(fits["method"] == "ML-KNN", 5 - 10 * gain + rng.normal(0, 0.1, len(fits)), np.nan)
    write_frame(scores.sample(frac=1, random_state=0) if gain else scores, folder / "scores.csv")
    write_frame(fits, folder / "fits.csv")
    config = PROVENANCE["config"] | {"folds": 5}
    (folder / "provenance.json").write_text(json.dumps(PROVENANCE | {"config": config}))
    return folder


@pytest.mark.parametrize("preprocessing", PREPROCESSINGS, ids=lambda each: each.name)
@pytest.mark.parametrize(
    ("name", "measure", "relative"),
    [
        ("cosine", "cosine", False),
        ("centered", "centered", False),
        ("regularized_laplacian_0.5", "regularized_laplacian", True),
        ("absolute_laplacian_0.5", "regularized_laplacian", False),
        ("commute_time", "commute_time", False),
    ],
)
def test_documents_are_classified_leaving_one_out(tabulated, preprocessing, name, measure, relative):
    corpus, results = tabulated
    S = similarity_matrix(corpus.words.tfidf(preprocessing), measure, beta=0.5, relative_beta=relative)
    lists = [[j for j in np.argsort(-row, kind="stable") if j != i][:10] for i, row in enumerate(S)]
    predicted = [Counter(corpus.classes[each]).most_common(1)[0][0] for each in lists]
    result = results.set_index(["preprocessing", "measure"]).loc[preprocessing.name, name]
    assert result["accuracy"] == np.mean(corpus.classes == predicted)
    assert result["skewness"] == pytest.approx(stats.skew(k_occurrence(S)))


def test_counts_without_words_are_not_reported_as_stemmed(tmp_path):
    counts = np.random.default_rng(0).poisson(1, (30, 20))
    savemat(tmp_path / "counts.mat", {"fea": sparse.csc_matrix(counts), "gnd": np.arange(30) % 2})
    results = classify_documents("tdt2", [tmp_path / "counts.mat"])
    assert results["preprocessing"].unique().tolist() == ["counts", "log_counts"]


def test_synthetic_hubs_grow_with_dimension_and_centring_closes_the_gap():
    groups = synthetic.samples().groupby(["dimensions", "measure"])
    skewness = groups["occurrence"].skew()
    assert skewness[50, "cosine"] > 2 * max(skewness[10, "cosine"], skewness[50, "centered"])
    gap = groups["to_most_central"].mean() - groups["to_least_central"].mean()
    assert abs(gap[50, "centered"]) < gap[50, "cosine"] / 50


def test_studies_are_paired_by_fold_and_judged_in_each_metrics_direction(tmp_path):
    studies = write_study(tmp_path / "plain", 0), write_study(tmp_path / "centered", 0.2)
    comparison = compare_studies(*studies).set_index(["dataset", "method", "metric"]).sort_index()
    results = comparison.loc["NA", "ML-KNN"]
    outcomes = results.loc[["hamming_loss", "average_precision", "macro_auc", "skewness"], "outcome"]
    assert outcomes.tolist() == ["loss", "win", "tie", "win"]
    assert set(results.index) == {*METRICS, "skewness"}
    assert results.loc["macro_auc", "folds"] == 3
    assert ("NA", "BR-KNN", "skewness") not in comparison.index
    cell = "dataset == 'NA' and method == 'ML-KNN' and metric == 'coverage'"
    plain, centered = (read_frame(each / "scores.csv").query(cell).sort_values("fold")["value"] for each in studies)
    corrected = stats.ttest_rel(centered, plain).statistic * np.sqrt((1 / 5) / (1 / 5 + 1 / 4))
    assert results.loc["coverage", "p_value"] == pytest.approx(2 * stats.t.sf(corrected, 4))
    assert results.loc["coverage", "centered"] == pytest.approx(centered.mean())


def test_studies_on_other_folds_are_refused(tmp_path):
    plain, centered = write_study(tmp_path / "plain", 0), write_study(tmp_path / "centered", 0.2)
    write_frame(read_frame(centered / "scores.csv").query("fold < 4"), centered / "scores.csv")
    with pytest.raises(InputError, match="differ in data sets, methods or folds"):
        compare_studies(plain, centered)


def test_the_report_sets_published_figures_beside_their_own_corpus_alone(texts, tabulated, tmp_path, monkeypatch):
    monkeypatch.setattr(synthetic, "N_DRAWS", 2)
    frames = {
        "draws": synthetic.draws(),
        "sparse": synthetic.sparse_draws(),
        "samples": synthetic.samples(),
        "documents": pd.concat([classify_documents("r52", texts), tabulated[1]]),
    }
    files = {name: tmp_path / f"{name}.csv" for name in frames}
    for name, frame in frames.items():
        write_frame(frame, files[name])
    files |= {name: REFERENCE / f"hubness/measured/genia-{name}.csv" for name in ("terms", "examples")}
    studies = {
        name: [write_study(tmp_path / name, gain) / "scores.csv"] for name, gain in (("plain", 0), ("centered", 0.2))
    }
    write_report(tmp_path / "report.html", corpora=[files.pop("documents")], published=PUBLISHED, **files, **studies)

    page = (tmp_path / "report.html").read_text()
    assert page.count("data:image/png") == len(list(tmp_path.glob("figures/*.pdf"))) == 7
    assert "Reuters Transcribed, published" in page and "Reuters-52, published" not in page
    top = page[: page.index("<h2>")]
    assert "Centring reduces hubs in synthetic data." in top and 'href="../paper/report.html"' in top
    assert "&lt;b&gt;$x$" in page and "<b>$x$" not in page
    table = read_frame(tmp_path / "tables/documents.csv").set_index(["corpus", "measure"])
    assert table.loc[("reuters_transcribed", "centered"), "accuracy_published"] == 0.612
    assert table.loc["r52", "accuracy_published"].isna().all()
    fall = read_frame(tmp_path / "tables/published_fall.csv")
    assert fall["β = 1"].tolist() == ["50%", "51%", "47%"]
    assert read_frame(tmp_path / "tables/centering_outcomes.csv")["All"].tolist() == ["4 / 2 / 6"] * 2


def test_the_published_table_has_every_similarity():
    for _, rows in read_frame(PUBLISHED).groupby("corpus"):
        assert rows["measure"].tolist() == list(TITLES)


def test_centring_lowers_the_skewness_of_real_posts(shared):
    corpus = read_corpus("mini_newsgroups", [shared / "data/mini_newsgroups.tar.gz"])
    X = corpus.words.tfidf(max_terms=SOURCES["mini_newsgroups"].max_terms)
    assert X.shape == (2000, 8811)
    assert measure_hubness(X, metric="centered").skewness < 0.8 * measure_hubness(X, metric="cosine").skewness
