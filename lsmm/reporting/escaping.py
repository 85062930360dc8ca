"""Keeping users' text as text in Markdown and LaTeX."""

import re

from lsmm._support.files import one_line

# pdfLaTeX stops at a character that it has no definition for, so there it gets the code point instead.
LATEX_CHARACTER_MACRO = (
    r"\providecommand{\lsmmchar}[2]{\ifdefined\Umathchar#1\else"
    r"\ifcsname u8:\detokenize{#1}\endcsname#1\else{[U+#2]}\fi\fi}"
)
_LATEX_SYMBOLS = {
    "<": "<", ">": ">", "|": "|", "±": r"\pm", "↑": r"\uparrow", "↓": r"\downarrow", "•": r"\bullet",
    "◦": r"\circ", "λ": r"\lambda", "β": r"\beta", "χ": r"\chi", "≥": r"\geq", "≤": r"\leq", "†": r"\dagger",
    "‡": r"\ddagger", "₀": "{}_0", "₁": "{}_1", "₂": "{}_2", "²": "{}^2", "\N{MINUS SIGN}": "-",
    "\N{MULTIPLICATION SIGN}": r"\times",
}  # fmt: skip
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: f"${symbol}$" for character, symbol in _LATEX_SYMBOLS.items()},
    # In braces, so that a row's first character is not read as an argument of the line break before it.
    **{character: "{" + character + "}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    "\N{EN DASH}": r"\textendash{}",
}


def markdown_text(text: str) -> str:
    # An underscore between two letters or digits is plain text already.
    return re.sub(r"[\\`*\[\]<>|&$~#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))


def latex_text(text: str) -> str:
    """Text for LaTeX. Characters beyond ASCII may need `LATEX_CHARACTER_MACRO`."""
    # Braces keep two hyphens, commas or apostrophes from joining into a dash or a quotation mark.
    return re.sub(r"([-,'])(?=\1)", r"\1{}", "".join(map(_latex_character, one_line(text))))


def _latex_character(character: str) -> str:
    if character in _LATEX:
        return _LATEX[character]
    return character if character.isascii() else rf"\lsmmchar{{{character}}}{{{ord(character):04X}}}"
