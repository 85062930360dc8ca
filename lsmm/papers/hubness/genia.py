"""The terms of the GENIA corpus, each with the sentences around it. Corpus annotations (c) GENIA Project."""

import tarfile
from collections import defaultdict
from dataclasses import dataclass
from xml.etree.ElementTree import Element, parse

from lsmm._support.files import PathLike
from lsmm.papers.hubness.corpora import reading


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
