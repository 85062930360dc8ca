"""Whether a similarity between biomedical terms prefers common ones, which have many edges."""

from typing import NamedTuple

import pandas as pd

from lsmm._support.files import PathLike
from lsmm.hubness.cosine import Cosine
from lsmm.hubness.laplacian import Graph
from lsmm.papers.hubness.genia import read_terms
from lsmm.papers.hubness.settings import KERNELS
from lsmm.papers.hubness.words import WordCounts

N_TERMS = 2700  # as in the slides
N_SHOWN = 3
# The slides' example, and five of different kinds that were fixed before their neighbours were seen.
EXAMPLES = ("human", "patient", "monocyte", "apoptosis", "dexamethasone", "HIV-1")


class TermNeighbors(NamedTuple):
    """Only the examples name their terms, so that the results do not pass on the corpus's annotations.

    terms : a row per term, the most mentioned first, with the number of its top neighbour under each similarity.
    examples : a row per example, similarity and rank.
    """

    terms: pd.DataFrame
    examples: pd.DataFrame


def top_neighbors(path: PathLike) -> TermNeighbors:
    """A term's features are the tf-idf weights of its context words, so terms that share a word have an edge."""
    terms = read_terms(path, N_TERMS)
    X = WordCounts.of([" ".join(term.contexts) for term in terms]).tfidf()
    graph = Graph(X)
    neighbors = {
        "cosine": Cosine(X).nearest(None, N_SHOWN),
        **{measure: graph.nearest(beta, N_SHOWN, relative=True) for measure, beta in KERNELS.items()},
    }
    columns = {
        "term": range(len(terms)),
        "mentions": [len(term.contexts) for term in terms],
        "degree": graph.degrees,
        "weighted_degree": graph.weighted_degrees.round(4),
        **{measure: found[:, 0] for measure, found in neighbors.items()},
    }
    numbers = {term.name: number for number, term in enumerate(terms)}
    examples = [
        (numbers[name], name, measure, rank, neighbor, terms[neighbor].name)
        for name in EXAMPLES
        if name in numbers
        for measure, found in neighbors.items()
        for rank, neighbor in enumerate(found[numbers[name]], 1)
    ]
    header = ["term", "name", "measure", "rank", "neighbor", "neighbor_name"]
    return TermNeighbors(pd.DataFrame(columns), pd.DataFrame(examples, columns=header))
