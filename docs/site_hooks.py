"""Lets the site follow the manual's links out of docs/, which are written for a reader of the repository."""

import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
# In the site, these stand beside the manual's pages.
_TOP_PAGES = {"README.md": "index.md", "CONTRIBUTING.md": "contributing.md", "CHANGELOG.md": "changelog.md"}
_LINK = re.compile(r"\]\((?!\w+:|#)([^)#]+)")


def _linked_files(page: Path) -> set[Path]:
    return {(page.parent / target).resolve() for target in _LINK.findall(page.read_text(encoding="utf-8"))}


def on_files(files: Files, config: MkDocsConfig) -> Files:
    pages = [*(ROOT / "docs").glob("*.md"), *(ROOT / name for name in _TOP_PAGES)]
    for file in {ROOT / "README.md"}.union(*map(_linked_files, pages)):
        if file.is_file() and not file.is_relative_to(ROOT / "docs"):
            name = file.relative_to(ROOT).as_posix()
            files.append(File.generated(config, _TOP_PAGES.get(name, name), abs_src_path=str(file)))
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    def in_site(link: re.Match[str]) -> str:
        target = link[1].removeprefix("../").removeprefix("docs/")
        return f"]({_TOP_PAGES.get(target, target)}"

    return _LINK.sub(in_site, markdown)
