"""A digest of the code behind a rule, since Snakemake does not notice edits in imported modules."""

import ast
import hashlib
from functools import cache
from importlib.metadata import packages_distributions, version
from importlib.util import find_spec, resolve_name
from pathlib import Path

from lsmm._support.locations import PACKAGE


@cache
def _own_source(module: str) -> Path | None:
    """The file of a module of lsmm, or of a user's module in the working folder."""
    base = (PACKAGE.parent if module.split(".")[0] == "lsmm" else Path.cwd()).joinpath(*module.split("."))
    return next((file for file in (base.with_suffix(".py"), base / "__init__.py") if file.is_file()), None)


@cache
def _imports(module: str, source: Path) -> frozenset[str]:
    package = module if source.name == "__init__.py" else module.rpartition(".")[0]
    found: set[str] = set()
    statements: list[ast.AST] = list(ast.parse(source.read_bytes(), source).body)
    while statements:
        node = statements.pop()
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            found.update([parent, *(f"{parent}.{alias.name}" for alias in node.names if alias.name != "*")])
        else:
            statements += [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]
    return frozenset(found)


def _installed_version(module: str) -> bytes:
    """Stands in for the source of a user's estimator from another package."""
    spec = find_spec(module)
    source = Path(spec.origin).read_bytes() if spec and spec.has_location and spec.origin else b""
    return source + repr([version(name) for name in packages_distributions().get(module.split(".")[0], [])]).encode()


@cache
def code_digest(*sources: str | Path) -> str:
    """Changes with those files, those modules, and whatever they import from lsmm or the working folder."""
    contents = {source.name: source.read_bytes() for source in sources if isinstance(source, Path)}
    waiting = [source for source in sources if isinstance(source, str)]
    for module in waiting:
        if not _own_source(module):
            contents[module] = _installed_version(module)
    while waiting:
        module = waiting.pop()
        if module not in contents and (source := _own_source(module)):
            contents[module] = source.read_bytes()
            waiting += _imports(module, source)
    return hashlib.sha256(b"".join(name.encode() + contents[name] for name in sorted(contents))).hexdigest()[:16]
