"""Draws the README's rule graph from Snakemake's own, with a few words on each rule. It needs Graphviz.

snakemake paper --rulegraph | python docs/images/rulegraph.py > docs/images/rulegraph.svg
"""

import re
import subprocess
import sys

# Each rule's words, and its column and row in the picture.
STEPS = {
    "fetch": ("download", 0, 0),
    "split": ("hold-out and folds", 1, 0),
    "pca": ("PCA per fold", 2, 0),
    "kmeans": ("k-means per fold", 3, 0),
    "search": ("grid on hold-out", 4, 0),
    "train": ("LSMM per fold", 5, 0),
    "evaluate": ("kNN evaluation", 5, 1),
    "sweep": ("grid on each fold", 3, 1),
    "measure": ("scores", 5, 2),
    "collect": ("long tables", 4, 2),
    "statistics": ("statistical tests", 3, 2),
    "tables": ("LaTeX, CSV, HTML", 2, 1.55),
    "figures": ("PDF, PNG", 2, 2.45),
    "report": ("all on one page", 1, 2),
}
COLUMN_INCHES, ROW_INCHES = 1.75, 0.8
STYLE = """
    graph [bgcolor=white, pad=0.1]
    node [shape=box, style="rounded,filled", color="#0072B2", fillcolor="#EAF4FB"]
    node [fontname=Helvetica, fontsize=13, width=1.45, height=0.55, fixedsize=true]
    edge [color="#6B7280", arrowsize=0.7]
"""


def graphviz(command: list[str], text: str) -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def node(rule: str, words: str, column: float, row: float) -> str:
    label = f'<b>{rule}</b><br/><font point-size="10.5">{words}</font>'
    return f'{rule} [label=<{label}>, pos="{column * COLUMN_INCHES},{-row * ROW_INCHES}!"]'


def main() -> None:
    graph = sys.stdin.read()
    rules = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    if unknown := set(rules.values()) ^ {*STEPS, "paper"}:
        raise SystemExit(f"Add or remove the step {', '.join(sorted(unknown))} in {__file__}.")
    # An arrow that a longer path implies would only hide the chain.
    edges = [(rules[a], rules[b]) for a, b in re.findall(r"(\d+) -> (\d+)", graphviz(["tred"], graph))]
    lines = [node(rule, *step) for rule, step in STEPS.items()] + [f"{a} -> {b}" for a, b in edges if b in STEPS]
    print(graphviz(["neato", "-Tsvg"], "\n".join(["digraph rules {", STYLE, *lines, "}"])), end="")


if __name__ == "__main__":
    main()
