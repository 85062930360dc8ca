"""From the effects of prepared features to those of the words and columns that a reader sees in the row."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from lsmm._support.arrays import Indices, Matrix
from lsmm.datasets.dataset import Dataset
from lsmm.preparation.terms import Terms, folded


class NamedEffects(NamedTuple):
    names: list[str]
    effects: Matrix  # labels x names


def credit(row: Dataset, terms: list[Terms], columns: Indices, effects: Matrix) -> NamedEffects:
    """Add up the `effects` (labels x columns) of those `columns` of the row's features and terms, by owner."""
    owners = _owners_of_features(row)
    start = row.X.shape[1]
    for each in terms:
        owners |= {start + place: names for place, names in _owners_of_terms(row, each).items()}
        start += len(each.vocabulary)
    totals: dict[str, Matrix] = defaultdict(lambda: np.zeros(len(effects)))
    for place in np.flatnonzero(np.isin(columns, list(owners))):
        for name in owners[columns[place]]:
            totals[name] += effects[:, place] / len(owners[columns[place]])
    return NamedEffects(list(totals), np.reshape(list(totals.values()), (len(totals), len(effects))).T)


def _owners_of_features(row: Dataset) -> dict[int, list[str]]:
    """A word that the row lacks has no owner, and the row's own category owns all those of its column."""
    values = np.ravel(row.X if isinstance(row.X, np.ndarray) else row.X.toarray())
    shown = np.ones(len(values), bool)
    for span in row.spans("text").values():
        shown[span] = values[span] != 0
    owners = {place: [row.feature_names[place]] for place in np.flatnonzero(shown).tolist()}
    for column, span in row.spans("nominal").items():
        own = [row.feature_names[span.start + place] for place in np.flatnonzero(values[span] == 1)]
        owners |= dict.fromkeys(range(span.start, span.stop), own or [column])
    return owners


def _owners_of_terms(row: Dataset, terms: Terms) -> dict[int, list[str]]:
    """A mark or a pair stands for itself, and a run of characters for the words that it is in."""
    text, analyze = folded(row.texts[terms.column][0]), terms.analyzer()
    if terms.kind == "runs":
        pieces = [(piece, re.findall(r"\w+", piece) or list(piece)) for piece in text.split()]
        found = [(run, max(words, key=len)) for piece, words in pieces for run in analyze(piece)]
    else:
        found = [(term, term) for term in analyze(text)]
    names = defaultdict(list)
    for term, owner in found:
        names[term].append(f"{terms.column}:{owner}")
    return {place: names[term] for place, term in enumerate(terms.vocabulary) if term in names}
