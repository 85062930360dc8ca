import io
import tarfile

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from lsmm.errors import InputError
from lsmm.hubness import similarity_matrix
from lsmm.papers.hubness.terms import read_terms, top_neighbors


def write_corpus(folder, sentences, name="GENIAcorpus3.02.xml"):
    xml = f"<set>{''.join(f'<sentence>{each}</sentence>' for each in sentences)}</set>".encode()
    with tarfile.open(folder / "genia.tgz", "w:gz") as archive:
        member = tarfile.TarInfo(f"GENIA_term_3.02/{name}")
        member.size = len(xml)
        archive.addfile(member, io.BytesIO(xml))
    return folder / "genia.tgz"


def test_a_terms_context_is_the_rest_of_its_sentence(tmp_path):
    sentences = [
        'The <cons lex="X_gene" sem="G#dna"><cons lex="X" sem="G#protein">X</cons> gene</cons> is on',
        '<cons lex="(AND T_cell B_cell)" sem="(AND G#cell G#cell)"><cons lex="T*">T</cons> and <cons lex="B*">B</cons> '
        '<cons lex="*cell">cells</cons></cons> make <cons lex="X" sem="G#protein">X</cons> <cons>today</cons>',
    ]
    path = write_corpus(tmp_path, sentences)
    found = [(term.name, [" ".join(text.split()) for text in term.contexts]) for term in read_terms(path, 9)]
    assert found == [("X", ["The gene is on", "T and B cells make today"]), ("X gene", ["The is on"])]
    assert [term.name for term in read_terms(path, 1)] == ["X"]


@pytest.mark.parametrize(
    ("sentences", "name", "cause"),
    [
        (["plain"], "GENIAcorpus3.02.xml", "marks no terms"),
        (["<cons>"], "GENIAcorpus3.02.xml", "mismatched tag"),
        (["plain"], "other.xml", "holds no GENIAcorpus3.02.xml"),
    ],
)
def test_a_damaged_corpus_is_named(tmp_path, sentences, name, cause):
    with pytest.raises(InputError, match=rf"genia\.tgz cannot be read as GENIA: .*{cause}"):
        read_terms(write_corpus(tmp_path, sentences, name), 9)


def test_degrees_and_neighbours_match_the_matrices(tmp_path):
    rng = np.random.default_rng(0)
    words = [f"w{a}{b}" for a in "abcdefghij" for b in "klmnopqrst"]
    names = ["human", *(f"term{number}" for number in range(29))]
    contexts = [[" ".join(rng.choice(words, 3)) for _ in range(8 - number // 5)] for number in range(30)]
    pairs = zip(names, contexts, strict=True)
    sentences = [f'<cons lex="{name}">it</cons> {text}' for name, texts in pairs for text in texts]
    terms, examples = top_neighbors(write_corpus(tmp_path, sentences))

    X = TfidfVectorizer(min_df=2, stop_words="english").fit_transform(map(" ".join, contexts))
    edges = similarity_matrix(X) * (1 - np.eye(30))
    assert terms["mentions"].tolist() == list(map(len, contexts))
    assert terms["degree"].tolist() == np.count_nonzero(edges, axis=1).tolist()
    np.testing.assert_allclose(terms["weighted_degree"], edges.sum(axis=1), atol=1e-4)
    for column, measure in [
        ("cosine",) * 2,
        ("commute_time",) * 2,
        ("regularized_laplacian_1", "regularized_laplacian"),
    ]:
        S = similarity_matrix(X, measure, relative_beta=True)
        np.fill_diagonal(S, -np.inf)
        assert terms[column].tolist() == S.argmax(axis=1).tolist()
        shown = examples.loc[examples["measure"] == column, "neighbor_name"]
        assert shown.tolist() == [names[term] for term in np.argsort(-S[0])[:3]]
