"""Getting a sentence encoder from the Hugging Face Hub, or from its cache when the Hub does not answer."""

import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partialmethod
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from lsmm._support.files import one_line, write_text
from lsmm.datasets.messages import notice
from lsmm.errors import InputError
from lsmm.preparation.encoder_files import MODULES, has_weights, modules_in, needed_files

COMMIT = re.compile(r"[0-9a-f]{40}")
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
# What a model file may have downloaded without the user's naming it.
MOST_UNASKED_MEGABYTES = 500
_MOST_MODULES_BYTES = 100_000
# How long the Hub may take to answer, if the cache can stand in for it and if not.
_SECONDS_WITH_CACHE = 4
_SECONDS_WITHOUT = 30

_Answer = TypeVar("_Answer")


def parse_name(given: str) -> tuple[str, str | None]:
    """The repository, and the revision that follows an @. A name without an owner is one of sentence-transformers'."""
    name, at, revision = given.partition("@")
    name = name if "/" in name else f"sentence-transformers/{name}"
    if not HUB_NAME.fullmatch(name) or (at and not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)*", revision)):
        raise InputError(
            f"The encoder {given!r} is neither a folder nor a name such as 'all-MiniLM-L6-v2' or 'owner/name@revision'."
        )
    return name, revision or None


def snapshot(name: str, revision: str | None, is_asked_for: bool = True) -> Path:
    """The model's folder in the Hub's cache, which bears the name of its commit. A whole one needs no network."""
    with needing_extra():
        from huggingface_hub import constants, errors

    cache = Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    reference = cache / "refs" / (revision or "main")
    is_commit = bool(revision and COMMIT.fullmatch(revision))
    known = revision if is_commit else reference.read_text().strip() if reference.is_file() else None
    cached = cache / "snapshots" / known if known else None
    is_usable = cached is not None and has_weights(cached)
    if cached and is_usable and (constants.HF_HUB_OFFLINE or (is_commit and (cached / MODULES).exists())):
        return cached
    try:
        commit, sizes = _within(_SECONDS_WITH_CACHE if is_usable else _SECONDS_WITHOUT, _listing, name, revision)
        folder = cache / "snapshots" / commit
        _download(name, commit, sizes, folder, is_asked_for)
    except InputError:
        raise
    except Exception as error:  # what answers in the Hub's place makes the client raise anything
        cause = one_line(str(error.__cause__ or error) or type(error).__name__)[:80]
        if cached and is_usable:
            notice(f"The Hugging Face Hub gave no answer ({cause}), so the cached {name}@{cached.name} is used.")
            return cached
        if isinstance(error, errors.RepositoryNotFoundError | errors.RevisionNotFoundError | errors.HFValidationError):
            raise InputError(
                f"The encoder {name!r}{f' at revision {revision}' if revision else ''} is not on the Hugging Face Hub, "
                "or needs a login there. Check its name, or name a folder with `encoder`."
            ) from error
        raise InputError(
            f"The encoder {name!r} could not be fetched from the Hugging Face Hub ({cause}). Check the network, or "
            "name a folder with `encoder`."
        ) from error
    if not is_commit and commit != known:
        write_text(reference, commit)
    return folder


def _listing(name: str, revision: str | None) -> tuple[str, dict[str, int]]:
    """The commit of that revision, and the sizes of its files."""
    from huggingface_hub import HfApi

    hub = HfApi()
    commit = revision if revision and COMMIT.fullmatch(revision) else hub.model_info(name, revision=revision).sha
    if not COMMIT.fullmatch(commit or ""):
        raise OSError("it named no commit")
    entries = hub.list_repo_tree(name, revision=commit, recursive=True)
    return str(commit), {entry.path: int(entry.size) for entry in entries if hasattr(entry, "size")}


def _download(name: str, commit: str, sizes: dict[str, int], folder: Path, is_asked_for: bool) -> None:
    from huggingface_hub import hf_hub_download

    def fetch(file: str) -> None:
        hf_hub_download(name, file, revision=commit, tqdm_class=_DownloadBar)

    if sizes.get(MODULES, _MOST_MODULES_BYTES) < _MOST_MODULES_BYTES:
        fetch(MODULES)  # it tells which folders count
    needed = needed_files(sizes, modules_in(folder))
    if not any(file.endswith(".safetensors") for file in needed):
        raise InputError(
            f"The encoder {name!r} lacks weights in the safetensors format, and pickled ones can run code. "
            "Choose another."
        )
    missing = [file for file in needed if not (folder / file).exists()]
    megabytes = sum(sizes[file] for file in missing) / 1e6
    if megabytes > MOST_UNASKED_MEGABYTES and not is_asked_for:
        raise InputError(
            f"The model needs the encoder {name!r}, a download of {megabytes:,.0f} MB. More than "
            f"{MOST_UNASKED_MEGABYTES} MB are fetched only if you name it: `encoder={name}`."
        )
    if missing:
        notice(f"Downloading the encoder {name}@{commit}, {max(1, megabytes):,.0f} MB, from the Hugging Face Hub.")
    for file in missing:
        fetch(file)


def _within(seconds: float, ask: Callable[..., _Answer], *arguments: object) -> _Answer:
    """The client has no limit on the time of all its requests, so they run in a thread that can be left behind."""
    answer: Future[_Answer] = Future()

    def run() -> None:
        try:
            answer.set_result(ask(*arguments))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return answer.result(seconds)


class _DownloadBar(tqdm):
    """The Hub's own bars show even for a file that takes no time."""

    __init__ = partialmethod(tqdm.__init__, delay=2, disable=None, leave=False)


@contextmanager
def needing_extra() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"An encoder needs the extra lsmm[encoders] ({one_line(str(error))}). "
            "In lsmm's folder, run: pip install '.[encoders]'"
        ) from error
