"""SoftKNN's average precision as the parts of VoteLSMM are added, and the hubs that remain. Nothing is timed."""

import copy
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.frozen import FrozenEstimator

from benchmarks.auto_common import NINE, Split
from benchmarks.vote_common import given_split, unseen_splits
from lsmm import LSMM, SoftKNN, VoteLSMM
from lsmm._support.arrays import Indices
from lsmm._support.threads import TaskMap
from lsmm.evaluation.metrics import average_precision
from lsmm.learners.vote.blend import Rehearsal, choose_blend
from lsmm.learners.vote.training import Maps
from lsmm.neighbors.occurrence import occurrences, skewness
from lsmm.neighbors.products import FloatRows
from lsmm.neighbors.search import nearest

_TERMS = ("learned", "plain", "hub")
_BLENDS = {
    "No learned map, with the hub term": ("plain", "hub"),
    "Global embedding alone": ("learned",),
    "Global embedding and plain distance": ("learned", "plain"),
    "Those and the hub term": _TERMS,
}
# LSMM takes minutes beyond this.
_MOST_LABELS_FOR_LSMM = 100


class _Rehearsed(VoteLSMM):
    """Keeps its rehearsals, so that the weights can be chosen again for fewer terms."""

    def _learn(
        self, rows: FloatRows, labels: sparse.csr_array, parts: list[Indices], seed: int, run: TaskMap
    ) -> tuple[Maps, list[Rehearsal]]:
        maps, self.rehearsals_ = super()._learn(rows, labels, parts, seed, run)
        return maps, self.rehearsals_

    def with_terms(self, terms: tuple[str, ...]) -> VoteLSMM:
        fewer, is_kept = copy.copy(self), np.isin(_TERMS, terms)
        blend = choose_blend([each._replace(terms=each.terms * is_kept) for each in self.rehearsals_])
        fewer.blend_ = replace(blend, **{term: 0 for term in _TERMS if term not in terms})
        return fewer


def _measure(split: Split) -> Iterator[tuple[tuple[str, str], float]]:
    X, Y, X_test, Y_test = split
    whole = VoteLSMM(verbose=False).fit(X, Y)
    no_local = _Rehearsed(use_local_maps=False, verbose=False).fit(X, Y)
    on_scaled_rows: dict[str, LSMM | None] = {"No learned map": None}
    if Y.shape[1] <= _MOST_LABELS_FOR_LSMM:
        on_scaled_rows["LSMM's maps"] = LSMM(lambda1=40, lambda2=0.04, verbose=False)
    for title, metric in on_scaled_rows.items():
        scores = SoftKNN(metric=metric).fit(whole.scaling_(X), Y).predict_proba(whole.scaling_(X_test))
        yield ("Average precision", title), average_precision(Y_test, scores)
    learners = {title: no_local.with_terms(terms) for title, terms in _BLENDS.items()}
    for title, learner in {**learners, "Those and the local maps: VoteLSMM": whole}.items():
        scores = SoftKNN(metric=FrozenEstimator(learner)).fit(X, Y).predict_proba(X_test)
        yield ("Average precision", title), average_precision(Y_test, scores)
        found = nearest(X, X_test, 10, learner.spaces(X, Y)[0])
        yield ("Skewness of 10-occurrences", title), skewness(occurrences(found.rows, len(Y)))


def main() -> None:
    """One split of each set, or three of those under 1,000 rows, and the test rows of Bibtex."""
    columns = {}
    for name in [*NINE, "bibtex"]:
        splits = unseen_splits(name) if name in NINE else [given_split(name)]
        chosen = splits[: 3 if len(splits[0].Y) < 1000 else 1]
        columns[name] = pd.concat([pd.Series(dict(_measure(split))) for split in chosen], axis=1).mean(axis=1)
    table = pd.DataFrame(columns).loc[columns[NINE[0]].index]
    table.insert(len(NINE), "mean of nine", table[NINE].mean(axis=1))
    print(table.sort_index(level=0, sort_remaining=False).round(4).to_string())
