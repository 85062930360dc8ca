"""Leave-one-out document classification, and hubness, under each similarity and preprocessing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lsmm._support.files import PathLike
from lsmm.hubness.classifier import encode_classes, vote_shares
from lsmm.hubness.cosine import Cosine
from lsmm.hubness.laplacian import Graph
from lsmm.hubness.measures import summarize
from lsmm.papers.hubness.corpora import MAIN, PREPROCESSINGS, SOURCES, Corpus, Preprocessing, read_corpus
from lsmm.papers.hubness.settings import ABSOLUTE_KERNELS, KERNELS, K


@dataclass(frozen=True)
class Measurement:
    """A row of documents-CORPUS.csv."""

    corpus: str
    preprocessing: str
    documents: int
    terms: int
    classes: int
    components: int
    largest_eigenvalue: float
    measure: str
    skewness: float
    accuracy: float
    largest_occurrence: int
    hubs: int
    antihubs: int
    centroid_correlation: float
    wrong_label_share: float


def classify_documents(name: str, paths: Sequence[PathLike]) -> pd.DataFrame:
    """Measure a corpus under every preprocessing that its files allow."""
    corpus = read_corpus(name, paths)
    measurements: list[Measurement] = []
    for preprocessing in PREPROCESSINGS:
        if preprocessing.all_words and SOURCES[name].max_terms is None:
            continue  # nothing is cut
        if corpus.words.vocabulary is not None or not preprocessing.needs_words:
            measurements += _measure(name, corpus, preprocessing)
    return pd.DataFrame(measurements)


def _measure(name: str, corpus: Corpus, preprocessing: Preprocessing) -> Iterator[Measurement]:
    source = SOURCES[name]
    X = corpus.words.tfidf(preprocessing, None if preprocessing.all_words else source.max_terms)
    classes, codes = encode_classes(corpus.classes)
    cosine, graph = Cosine(X), Graph(X)
    # The other corpora are large, and have no published curve to set a second sweep beside.
    kernels = KERNELS if preprocessing == MAIN or source.is_tabulated else {"commute_time": None}
    neighbors = {
        "cosine": cosine.nearest(None, K),
        **{measure: graph.nearest(beta, K, relative=True) for measure, beta in kernels.items()},
        "centered": Cosine(X, centered=True).nearest(None, K),
    }
    if source.is_tabulated:
        neighbors |= {measure: graph.nearest(beta, K) for measure, beta in ABSOLUTE_KERNELS.items()}
    for measure, rows in neighbors.items():
        found = summarize(rows, cosine.to_centroid, codes)
        predicted = vote_shares(codes[rows], len(classes)).argmax(axis=1)
        yield Measurement(
            corpus=name,
            preprocessing=preprocessing.name,
            documents=X.shape[0],
            terms=X.shape[1],
            classes=len(classes),
            components=len(graph.members),
            largest_eigenvalue=graph.largest_eigenvalue,
            measure=measure,
            skewness=found.skewness,
            accuracy=float(np.mean(predicted == codes)),
            largest_occurrence=int(found.k_occurrence.max()),
            hubs=len(found.hubs),
            antihubs=len(found.antihubs),
            centroid_correlation=found.centroid_correlation,
            wrong_label_share=found.wrong_label_share,
        )
