from dataclasses import replace

import numpy as np
import pytest
from reader_support import read, write
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from lsmm import load_model, save_model
from lsmm.datasets.dataset import Dataset
from lsmm.errors import InputError
from lsmm.preparation import terms
from lsmm.preparation.features import FeaturePreparation

TEXTS = [
    "Not good! \U0001f621",
    "not good at all \U0001f621",
    "I loved it!",
    "i love it",
    "goodness",
    "so good? lovely",
]


@pytest.fixture
def posts(tmp_path):
    rows = [f"{text},{'red' if n % 2 else 'blue'},{n / 4},a\n" for n, text in enumerate(TEXTS)]
    file = write(tmp_path, "a.csv", "body,colour,size,tags\n" + "".join(rows))
    return read(file, tags="tags", text="body", nominal="colour", numeric="size")


def rich(**settings):
    return FeaturePreparation("none", keep_sparse=True, rich_text=True, **settings)


def test_each_kind_of_term_is_scikit_learns_tfidf_on_the_training_rows(posts):
    fitted = rich().fit(posts.take(slice(4)))
    X, names = fitted.transform(posts), fitted.feature_names(posts)
    assert sparse.issparse(X)
    assert {"body:!", "body:\U0001f621", "body:i", "body:not good", "body:[ lov]"} <= set(names)
    assert not {"body:?", "body:lovely", "body:at all"} & set(names)
    for form, length, settings in [
        ("body:{}", 0.7, {"token_pattern": r"\w+|[^\w\s]", "ngram_range": (2, 2)}),
        ("body:[{}]", 1, {"analyzer": "char_wb", "ngram_range": (2, 5)}),
    ]:
        twin = TfidfVectorizer(sublinear_tf=True, min_df=2, **settings).fit(TEXTS[:4])
        columns = [names.index(form.format(term)) for term in twin.get_feature_names_out()]
        np.testing.assert_allclose(X[:, columns].toarray(), length * twin.transform(TEXTS).toarray(), atol=1e-12)


def test_ways_of_typing_give_one_result(posts):
    fitted = rich().fit(posts)
    retyped = replace(posts, texts={"body": np.array([text.upper().replace("!", "\uff01") for text in TEXTS])})
    np.testing.assert_array_equal(fitted.transform(retyped).toarray(), rich().fit_transform(posts).toarray())


def test_the_vocabulary_is_bounded_and_long_texts_have_no_runs(monkeypatch):
    monkeypatch.setattr(terms, "MOST_TERMS", 1)
    texts = ["ab cd ef!", "ab cd ef!", "ab cd"]
    assert [each.vocabulary for each in terms.learn_terms("t", texts)] == [["!"], ["ab cd"], [" a"]]
    assert [each.kind for each in terms.learn_terms("t", [100 * text for text in texts])] == ["marks", "pairs"]
    assert terms.learn_terms("t", ["", "once"]) == []


def test_effects_are_credited_to_what_the_row_shows(posts):
    fitted, row = rich().fit(posts), posts.take([0])
    names = fitted.feature_names(posts)
    effects = np.zeros((2, len(names)))
    for name in ("body:good", "body:[ood]", "body:not good", "body:love", "colour=red", "colour=blue", "size"):
        effects[:, names.index(name)] = 1, -2
    named = fitted.named_effects(row, effects)
    found = {name: effect for name, effect in zip(named.names, named.effects[0], strict=True) if effect}
    assert found == {"body:good": 2, "body:not good": 1, "colour=blue": 2, "size": 1}
    np.testing.assert_array_equal(named.effects[1], -2 * named.effects[0])
    with pytest.raises(InputError, match="SVD have no names"):
        FeaturePreparation("svd").fit(posts).named_effects(row, effects)


def test_word_counts_without_their_text_are_refused(posts):
    bare = Dataset(posts.X, posts.Y, posts.feature_names, posts.label_names)
    with pytest.raises(InputError, match="reads the text of 'body', but only its word counts"):
        rich().fit(posts).transform(bare)


def test_a_call_builds_no_vocabulary_again(posts, monkeypatch):
    fitted = rich().fit(posts)
    expected = fitted.transform(posts).toarray()
    monkeypatch.setattr(CountVectorizer, "_validate_vocabulary", None)
    np.testing.assert_array_equal([fitted.transform(posts.take([n])).toarray()[0] for n in range(6)], expected)


def test_it_is_saved_and_checked(posts, tmp_path):
    fitted = rich(standardize=True).fit(posts)
    save_model(fitted, tmp_path / "rich.lsmm")
    loaded = load_model(tmp_path / "rich.lsmm")
    np.testing.assert_array_equal(loaded.transform(posts).toarray(), fitted.transform(posts).toarray())
    first, *others = loaded.terms_
    for kinds, fault in [([replace(first, token_pattern="(a+)+b"), *others], "no known rule"), (others, "columns_")]:
        loaded.terms_ = kinds
        with pytest.raises(ValueError, match=fault):
            save_model(loaded, tmp_path / "rich.lsmm")
