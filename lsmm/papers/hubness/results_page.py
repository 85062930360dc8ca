"""The manual's page of hubness results, in Markdown."""

from pathlib import Path

from jinja2 import Environment, StrictUndefined

from lsmm._support.files import ROOT, PathLike

TEMPLATE = ROOT / "workflow" / "report" / "hubness-results.md"


def results_page(tables: PathLike) -> str:
    """Fill the page with the report's tables, from the folder that holds them."""
    texts = {file.stem: file.read_text("utf-8").rstrip() for file in Path(tables).glob("*.md")}
    environment = Environment(undefined=StrictUndefined, keep_trailing_newline=True)
    return environment.from_string(TEMPLATE.read_text("utf-8")).render(tables=texts)
