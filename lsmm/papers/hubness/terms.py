"""Whether a similarity between biomedical terms prefers common ones. Corpus annotations (c) GENIA Project."""

import tarfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, parse

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from lsmm._support.files import PathLike
from lsmm.hubness.cosine import Cosine
from lsmm.hubness.laplacian import Graph
from lsmm.papers.hubness.corpora import WordCounts, reading
from lsmm.papers.hubness.settings import KERNELS, TITLES
from lsmm.reporting.canvas import GREY, panels, save
from lsmm.reporting.page import Block, Picture, Section
from lsmm.reporting.table import MISSING, Row, Table, number

N_TERMS = 2700  # as in the slides
N_SHOWN = 3
# The slides' example, and five of different kinds that were fixed before their neighbours were seen.
EXAMPLES = ("human", "patient", "monocyte", "apoptosis", "dexamethasone", "HIV-1")
_ENDS = ("cosine", "commute_time")


@dataclass(frozen=True)
class Term:
    """`contexts` holds one text per mention: its sentence, without the mention itself."""

    name: str
    contexts: list[str]


def read_terms(path: PathLike, n_terms: int) -> list[Term]:
    """The most often mentioned terms. Of equally frequent ones, those that the corpus mentions earlier come first."""
    mentions: dict[str, list[tuple[Element, Element]]] = defaultdict(list)
    with reading("GENIA", [path]):
        for sentence in _corpus(path).iter("sentence"):
            for mention in filter(_is_one_term, sentence.iter("cons")):
                mentions[mention.attrib["lex"]].append((sentence, mention))
        if not mentions:
            raise ValueError("it marks no terms")
    names = sorted(mentions, key=lambda name: -len(mentions[name]))[:n_terms]
    return [Term(name.replace("_", " "), [_text_around(*pair) for pair in mentions[name]]) for name in names]


def _corpus(path: PathLike) -> Element:
    with tarfile.open(path) as archive:
        for member in archive:
            if member.name.endswith("/GENIAcorpus3.02.xml") and (file := archive.extractfile(member)):
                return parse(file).getroot()
    raise ValueError("it holds no GENIAcorpus3.02.xml")


def _is_one_term(mention: Element) -> bool:
    """The phrase "T and B cells" is marked as (AND T_cell B_cell), with the fragments T*, B* and *cell inside."""
    is_coordination = mention.get("sem", "").startswith("(")
    return "lex" in mention.attrib and "*" not in mention.attrib["lex"] and not is_coordination


def _text_around(element: Element, mention: Element) -> str:
    if element is mention:
        return " "
    return (element.text or "") + "".join(_text_around(child, mention) + (child.tail or "") for child in element)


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


def terms_section(terms: pd.DataFrame, examples: pd.DataFrame, figures: Path) -> Section:
    """The two tables are those of `TermNeighbors`."""
    blocks: list[Block] = [
        f"The nodes are the {len(terms)} most often mentioned terms of the GENIA corpus. A term's features are the "
        "tf-idf weights of the other words in its sentences, and an edge's weight is the cosine. A term's degree is "
        "its number of edges, and its weighted degree is the sum of their weights.",
        _degrees(terms),
        Picture(
            save(_degree_figure(terms), figures, "common_terms"),
            "The top-ranked neighbour of each term. Below the diagonal, commute time chose a less connected term.",
        ),
        _examples(terms, examples),
        "Corpus annotations (c) GENIA Project, under the Creative Commons Attribution 3.0 Unported License.",
    ]
    return Section("Common terms", blocks)


def _neighbors(terms: pd.DataFrame, measure: str) -> pd.DataFrame:
    """For each term, the row of its top-ranked neighbour."""
    return terms.iloc[terms[measure]].reset_index(drop=True)


def _degrees(terms: pd.DataFrame) -> Table:
    def summary(chosen: pd.DataFrame) -> list[str]:
        means = [number(chosen["degree"].mean(), 0), number(chosen["weighted_degree"].mean(), 1)]
        return [*means, number(chosen["mentions"].median(), 0)]

    rows: list[Row] = [["All terms", *summary(terms), MISSING, MISSING, MISSING]]
    for measure in ("cosine", *KERNELS):
        found = _neighbors(terms, measure)
        signs = np.sign(found["degree"] - _neighbors(terms, "cosine")["degree"])
        shares = [MISSING if measure == "cosine" else f"{np.mean(signs == sign):.1%}" for sign in (-1, 0, 1)]
        rows.append([TITLES[measure], *summary(found), *shares])
    caption = (
        "The first row describes all terms, and each other row describes their top-ranked neighbours under one "
        "similarity. The last three columns give the share of terms whose neighbour has a lower, an equal or a "
        "higher degree than under cosine."
    )
    header = ["Similarity", "Mean degree", "Mean weighted degree", "Median mentions", "Lower", "Equal", "Higher"]
    return Table("common_terms", caption, header, rows, data=terms)


def _examples(terms: pd.DataFrame, examples: pd.DataFrame) -> Table:
    def with_mentions(name: str, term: int) -> str:
        return f"{name} ({terms['mentions'].iloc[term]})"

    rows = []
    for (term, name, rank), found in examples.groupby(["term", "name", "rank"], sort=False):
        ends = found.set_index("measure").loc[list(_ENDS)]
        neighbors = [with_mentions(each.neighbor_name, each.neighbor) for each in ends.itertuples()]
        rows.append([with_mentions(name, term) if rank == 1 else "", str(rank), *neighbors])
    caption = "The nearest neighbours of some terms, with each term's number of mentions in brackets."
    header = ["Term", "Rank", *(TITLES[measure] for measure in _ENDS)]
    return Table("common_term_examples", caption, header, rows, text_columns=4, data=examples)


def _degree_figure(terms: pd.DataFrame) -> Figure:
    found = {measure: _neighbors(terms, measure) for measure in _ENDS}
    figure, (histogram, scatter) = panels(2, size=(4.0, 3.0))
    bins = np.histogram_bin_edges(pd.concat(found)["degree"], 40).tolist()
    for measure, neighbors in found.items():
        histogram.hist(neighbors["degree"], bins, histtype="step", linewidth=1.4, label=TITLES[measure])
    histogram.set(title="Degree", xlabel="Degree of the top-ranked neighbour", ylabel="Terms", yscale="log")
    figure.legend(loc="outside upper left", ncols=2)
    under_cosine, under_commute_time = (neighbors["weighted_degree"] for neighbors in found.values())
    scatter.scatter(under_cosine, under_commute_time, s=5, alpha=0.4, linewidths=0, color=GREY)
    scatter.set(title="Weighted degree", xlabel="Under cosine", ylabel="Under commute time")
    return figure
