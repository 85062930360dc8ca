"""Leave-one-out document classification, and hubness, under each similarity."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lsmm._support.files import PathLike
from lsmm.experiments.hubness.corpora import SOURCES, read_corpus
from lsmm.experiments.hubness.settings import KERNELS, K
from lsmm.hubness.cosine import Cosine
from lsmm.hubness.laplacian import Graph
from lsmm.hubness.measures import summarize
from lsmm.hubness.votes import encode_classes, vote_shares


def classify_documents(name: str, paths: Sequence[PathLike]) -> pd.DataFrame:
    """A row for each similarity without stop words; where there are words, three more with them."""
    corpus = read_corpus(name, paths)
    variants = (
        {"removed": KERNELS, "kept": {"commute_time": None}} if corpus.terms is not None else {"as given": KERNELS}
    )
    records = []
    for stop_words, kernels in variants.items():
        X, _ = corpus.tfidf(keep_stop_words=stop_words == "kept", max_terms=SOURCES[name].max_terms)
        records += [{"corpus": name, "stop_words": stop_words, **row} for row in _compare(X, corpus.classes, kernels)]
    return pd.DataFrame(records)


def _compare(X: Any, classes: Any, kernels: Any) -> Iterator[dict[str, Any]]:
    names, codes = encode_classes(classes)
    cosine = Cosine(X)
    neighbors = {"cosine": cosine.nearest(None, K)}
    graph = Graph(X, list(kernels.values()))
    neighbors |= {measure: graph.nearest(beta, K) for measure, beta in kernels.items()}
    neighbors["centered"] = Cosine(X, centered=True).nearest(None, K)
    for measure, rows in neighbors.items():
        found = summarize(rows, cosine.to_centroid, codes)
        yield {
            "documents": X.shape[0],
            "terms": X.shape[1],
            "classes": len(names),
            "components": len(graph.members),
            "measure": measure,
            "skewness": found.skewness,
            "accuracy": np.mean(vote_shares(codes[rows], len(names)).argmax(axis=1) == codes),
            "largest_occurrence": found.k_occurrence.max(),
            "hubs": len(found.hubs),
            "antihubs": len(found.antihubs),
            "centroid_correlation": found.centroid_correlation,
            "wrong_label_share": found.wrong_label_share,
        }
