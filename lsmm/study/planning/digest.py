"""Digests of a rule's files and code. Snakemake goes by dates, and sees neither edited modules nor upgrades."""

import ast
import hashlib
import json
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.metadata import packages_distributions, version
from importlib.util import find_spec, resolve_name
from pathlib import Path

from lsmm import _HOMES
from lsmm._support.files import PACKAGE, sha256, write_text
from lsmm.study.planning.plan import SHARED, Data, slug

# A smaller file is hashed in a few milliseconds.
_WORTH_REMEMBERING = 1 << 20
# A file could be written again within one tick of a coarse clock, and keep its dates.
_SETTLED_SECONDS = 2
# Another version of one of these can change a score.
NUMERICAL_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "pandas", "scikit-multilearn")


def checksum(file: str) -> str:
    """Its SHA-256, or "" if it does not exist. A large file is read again only once it has been written to.

    Unlike the date of modification, the date of the last change of status cannot be set back.
    """
    path = Path(file)
    if not path.is_file():
        return ""
    status = path.stat()
    if status.st_size < _WORTH_REMEMBERING:
        return sha256(path)
    state = [str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    note = Path(SHARED, "checksums", f"{slug(path.name)}-{status.st_ino}.json")
    with suppress(OSError, ValueError):
        known_state, known = json.loads(note.read_text(encoding="utf-8"))
        if known_state == state:
            return known
    is_settled = time.time() - status.st_ctime > _SETTLED_SECONDS
    found = sha256(path)
    if is_settled:
        with suppress(OSError):  # a dry run in a folder that is read-only
            write_text(note, json.dumps([state, found]))
    return found


def checksums(files: Iterable[str]) -> dict[str, str]:
    return {file: checksum(file) for file in files}


def already_split(data: Data) -> set[str]:
    """The user's files that still hold what the split was made from, so that a newer date means nothing."""
    split = Path(data.folder, "split.json")
    if not (data.own_files and split.is_file()):
        return set()
    recorded = json.loads(split.read_text(encoding="utf-8"))["checksums"]
    return {file for file in data.own_files if recorded.get(Path(file).name) == checksum(file)}


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in NUMERICAL_LIBRARIES}


@cache
def _own_source(module: str) -> Path | None:
    """The file of a module of lsmm, or of a user's module in the working folder."""
    base = (PACKAGE.parent if module.split(".")[0] == "lsmm" else Path.cwd()).joinpath(*module.split("."))
    return next((file for file in (base.with_suffix(".py"), base / "__init__.py") if file.is_file()), None)


def _are_exported(node: ast.ImportFrom) -> bool:
    return (node.module, node.level) == ("lsmm", 0) and all(alias.name in _HOMES for alias in node.names)


@cache
def _imports(module: str, source: Path) -> frozenset[str]:
    package = module if source.name == "__init__.py" else module.rpartition(".")[0]
    found: set[str] = set()
    statements: list[ast.AST] = list(ast.parse(source.read_bytes(), source).body)
    while statements:
        node = statements.pop()
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and _are_exported(node):
            # The top module names every public class, but loads only those that are asked for.
            found.update(_HOMES[alias.name] for alias in node.names)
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


def _sources_behind(modules: Iterable[str]) -> dict[str, Path]:
    """The files of those modules and of all that they import, as far as they lie in lsmm or the working folder."""
    found: dict[str, Path] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in found and (source := _own_source(module)):
            found[module] = source
            waiting += _imports(module, source)
    return found


def own_sources(*modules: str) -> list[Path]:
    """The user's files behind those modules."""
    return sorted(source for module, source in _sources_behind(modules).items() if module.split(".")[0] != "lsmm")


@cache
def code_digest(*sources: str | Path) -> str:
    """Changes with those files and modules, what they import from lsmm or the working folder, and the libraries."""
    modules = [source for source in sources if isinstance(source, str)]
    contents = {source.name: source.read_bytes() for source in sources if isinstance(source, Path)}
    contents |= {module: _installed_version(module) for module in modules if not _own_source(module)}
    contents |= {module: source.read_bytes() for module, source in _sources_behind(modules).items()}
    contents["library versions"] = repr(library_versions()).encode()
    return hashlib.sha256(b"".join(name.encode() + contents[name] for name in sorted(contents))).hexdigest()[:16]
