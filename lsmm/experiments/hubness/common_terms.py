"""Whether a similarity between terms prefers common ones, which have many edges."""

from collections.abc import Sequence

import pandas as pd

from lsmm._support.files import PathLike
from lsmm.experiments.hubness.corpora import read_corpus
from lsmm.experiments.hubness.settings import KERNELS
from lsmm.hubness.cosine import Cosine
from lsmm.hubness.laplacian import Graph

N_TERMS = 2700  # as many as in the slides' graph of biomedical terms


def top_neighbors(name: str, paths: Sequence[PathLike]) -> pd.DataFrame:
    """Each of the most widespread terms with its top-ranked neighbour under each similarity, and their degrees.

    A term's features are its tf-idf weights in the documents, so two terms have an edge if they share a document.
    """
    corpus = read_corpus(name, paths)
    X, used = corpus.tfidf(max_terms=N_TERMS)
    terms = pd.Index([f"term {column}" for column in used] if corpus.terms is None else corpus.terms[used])
    graph = Graph(X.T, list(KERNELS.values()))
    found = {
        "cosine": Cosine(X.T).nearest(None, 1),
        **{measure: graph.nearest(beta, 1) for measure, beta in KERNELS.items()},
    }
    queries = pd.DataFrame({"corpus": name, "term": terms, "degree": graph.degrees})
    return pd.concat(
        queries.assign(measure=measure, neighbor=terms[rows[:, 0]], neighbor_degree=graph.degrees[rows[:, 0]])
        for measure, rows in found.items()
    )
