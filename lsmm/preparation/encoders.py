"""Sentence encoders, from the Hugging Face Hub or a folder. PyTorch is imported only when one is loaded."""

import io
import json
import math
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from dataclasses import dataclass, replace
from functools import cache, partialmethod
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from tqdm import tqdm

from lsmm._support.arrays import Floats
from lsmm._support.files import one_line
from lsmm._support.progress import progress_bar
from lsmm._support.stored import Stored
from lsmm.datasets.cells import without_surrogates
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import notice
from lsmm.errors import InputError

MOST_TOKENS = 512  # of a text, where the encoder would read more: the cost grows with their square
_MOST_CHARACTERS = 50_000  # far more than those tokens take, so that a huge text is cut before it is split
_BATCH = 32
# Saved models hold the vectors of these, so they never change. The long one shows how far the encoder reads.
_PROBE_TEXTS = ("Is this the same encoder?", "One word follows another. " * 20 + "Zähle bis 12, 谢谢! " * 60)
_PROBE_NAME = "name of a label"
_PROBE_TOLERANCE = 1e-3  # between vectors of length 1. Processors and batches differ by about 1e-6.
_MODEL_FILES = ["*.json", "*.txt", "*.model", "*.codes", "*.jinja", "*.safetensors"]
# These overrule the model's own files, which could ask for pickled weights or for compiled code from the Hub.
_WITHOUT_CODE = {
    "use_safetensors": True,
    "weights_only": True,
    "attn_implementation": None,
    "experts_implementation": None,
    "use_kernels": False,
    "kernel_config": None,
    "allow_all_kernels": False,
}


@dataclass(frozen=True, eq=False)
class Encoder:
    """What a saved model keeps of its encoder, in place of the weights. `open_encoder` makes one.

    Attributes
    ----------
    name : str
        The model's name on the Hugging Face Hub, or the absolute path of its folder.
    revision : str or None
        Its commit on the Hub, or None for a folder.
    most_tokens : int
        A text is cut here, or at the encoder's own limit if that is lower.
    probe : float32 array
        The vectors of a few fixed texts. An encoder that gives others is refused.
    """

    name: str
    revision: str | None
    most_tokens: Annotated[int, Stored(least=1, most=2**20)]
    probe: Annotated[Floats, Stored("3 embedding", -1, 1)]

    def embed(self, data: Dataset) -> Dataset:
        """The data with `embeddings` and, if it has labels, `label_embeddings` of their names and descriptions.

        A row's text columns are read as one text. The vectors have length 1, but that of an empty text is 0.
        """
        if not data.texts:
            raise InputError("An encoder reads text, but the data has none. Name its column with `text`.")
        texts = data.joined_texts()
        if not data.label_names:
            return replace(data, embeddings=_vectors(self._model, texts))
        _notice_long_texts(self._model, texts)
        described = zip(data.label_names, data.label_descriptions or [""] * len(data.label_names), strict=True)
        names = [f"{readable(name)}: {about}" if about else readable(name) for name, about in described]
        return replace(
            data, embeddings=_vectors(self._model, texts), label_embeddings=_vectors(self._model, names, queries=True)
        )

    def moved_to(self, name: str | os.PathLike[str]) -> "Encoder":
        """The same encoder, to be found in another folder or under another name. It must give the same vectors."""
        name, revision = _locate(name)
        return replace(self, name=name, revision=revision)

    @property
    def _model(self) -> Any:
        model, probe = _load(self.name, self.revision, self.most_tokens)
        if probe.shape != self.probe.shape or not np.linalg.norm(probe - self.probe, axis=1).max() < _PROBE_TOLERANCE:
            raise InputError(
                f"The encoder {self.name!r} gives other vectors than the one that the model was fitted with. "
                "Name a copy of that one with `encoder`, or fit the model again."
            )
        return model


def open_encoder(name: str | os.PathLike[str]) -> Encoder:
    """Load a sentence-transformers model from a folder, or else by its name on the Hugging Face Hub.

    A name without an owner is one of sentence-transformers' own, such as "all-MiniLM-L6-v2". A model that needs code
    of its own, or whose weights are pickled, is refused.
    """
    name, revision = _locate(name)
    return Encoder(name, revision, MOST_TOKENS, _load(name, revision, MOST_TOKENS)[1])


def fetch_encoder(name: str, folder: str | os.PathLike[str]) -> str:
    """Copy a model from the Hub to a folder, where `open_encoder` needs no network, and return its revision."""
    snapshot = _snapshot(_hub_name(name), None)
    shutil.copytree(snapshot, folder, dirs_exist_ok=True)
    return snapshot.name


def readable(name: str) -> str:
    """A label's name as words.

    >>> [readable(name) for name in ("kalman-filter", "motion_planning", "PIDControl", "backEnd", "iOS", "C++")]
    ['kalman filter', 'motion planning', 'PID Control', 'back End', 'iOS', 'C++']
    """
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|[-_]", " ", name)
    return " ".join(spaced.split()) or name


def _vectors(model: Any, texts: Sequence[str], queries: bool = False) -> Floats:
    """Labels' names are queries, and texts are the documents that they ask for, where a model has prompts for those."""
    encode = model.encode_query if queries else model.encode_document
    if model.default_prompt_name and not model.prompts["query"]:
        encode = model.encode
    texts = [_cut(text) for text in texts]
    # Copies get exactly equal vectors, and batches of like lengths need little padding.
    distinct = sorted(filter(None, dict.fromkeys(texts)), key=len, reverse=True)
    vectors = np.zeros((len(distinct) + 1, model.get_embedding_dimension()), np.float32)
    with progress_bar("Embedding", len(distinct), "texts") as bar:
        for start in range(0, len(distinct), _BATCH):
            batch = distinct[start : start + _BATCH]
            vectors[start : start + len(batch)] = encode(
                batch, batch_size=_BATCH, normalize_embeddings=True, show_progress_bar=False
            )
            bar.update(len(batch))
    places = {text: place for place, text in enumerate([*distinct, ""])}
    return vectors[[places[text] for text in texts]]


def _cut(text: str) -> str:
    """The tokenizer fails on half of a surrogate pair, which a cut-off emoji in JSON leaves."""
    return without_surrogates(text.strip()[:_MOST_CHARACTERS])


def _notice_long_texts(model: Any, texts: Sequence[str]) -> None:
    limit = model.max_seq_length
    lengths = (len(model.tokenizer(_cut(text), verbose=False).input_ids) for text in texts if len(text) > limit)
    if longer := sum(length > limit for length in lengths):
        notice(
            f"The encoder reads the first {limit} tokens of a text, or about {limit * 3 // 4} English words, and "
            f"{longer} of {len(texts)} texts are longer. Their later words count only as words."
        )


def _locate(given: str | os.PathLike[str]) -> tuple[str, str | None]:
    """A folder's absolute path, or a name on the Hub and its newest revision."""
    if given and (folder := Path(given).expanduser()).is_dir():
        return str(folder.absolute()), None
    name = _hub_name(os.fspath(given))
    return name, _snapshot(name, None).name


def _hub_name(name: str) -> str:
    if not re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name):
        raise InputError(f"The encoder {name!r} is neither a folder nor a name such as 'all-MiniLM-L6-v2'.")
    return name if "/" in name else f"sentence-transformers/{name}"


class _DownloadBar(tqdm):
    """The Hub's own bars show even when all is in the cache."""

    __init__ = partialmethod(tqdm.__init__, delay=2, disable=None, leave=False)


def _snapshot(name: str, revision: str | None) -> Path:
    """The model's folder in the Hub's cache, which bears the name of its revision."""
    with _needing_extra():
        from huggingface_hub import errors, snapshot_download
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=_MODEL_FILES, tqdm_class=_DownloadBar))
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError, errors.HFValidationError) as error:
        raise InputError(
            f"The encoder {name!r}{f' at revision {revision}' if revision else ''} is not on the Hugging Face Hub, or "
            "needs a login there. Check its name, or name a folder with `encoder`."
        ) from error
    except (OSError, errors.HTTPError) as error:
        raise InputError(
            f"The encoder {name!r} could not be fetched from the Hugging Face Hub "
            f"({one_line(str(error.__cause__ or error))[:80]}). Check the network, or name a folder with `encoder`."
        ) from error


@cache
def _load(name: str, revision: str | None, most_tokens: int) -> tuple[Any, Floats]:
    """The model and its probe."""
    folder = Path(name) if revision is None else _snapshot(name, revision)
    if not folder.is_dir():
        raise InputError(f"The encoder's folder {name!r} is gone. Name its new place with `encoder`.")
    with _needing_extra():
        from sentence_transformers import SentenceTransformer
    try:
        _refuse_code(folder)
        settings = {**_WITHOUT_CODE, "dtype": "float32"}
        with redirect_stderr(io.StringIO()):  # a bar for loading the weights, which takes no time
            model = SentenceTransformer(
                str(folder), trust_remote_code=False, local_files_only=True, model_kwargs=settings
            )
        if most_tokens < model.max_seq_length < math.inf:  # static embeddings have no limit, and need none
            model.max_seq_length = most_tokens
        return model, np.vstack([_vectors(model, _PROBE_TEXTS), _vectors(model, [_PROBE_NAME], queries=True)])
    except Exception as error:  # a damaged file raises whatever its parser does
        raise InputError(f"The encoder {name!r} cannot be used: {one_line(str(error))}") from error


def _refuse_code(folder: Path) -> None:
    listing = folder / "modules.json"
    modules = json.loads(listing.read_bytes()) if listing.exists() else []
    # Without the code that `auto_map` names, a model may still load, and give wrong vectors.
    if any(not module["type"].startswith("sentence_transformers.") for module in modules) or any(
        "auto_map" in json.loads(config.read_bytes()) for config in folder.rglob("config.json")
    ):
        raise InputError("it needs code of its own, which lsmm never runs. Choose another.")
    safe = {weights.parent for weights in folder.rglob("*.safetensors")}
    if not safe or any(pickled.parent not in safe for pickled in folder.rglob("pytorch_model*.bin")):
        raise InputError("it lacks weights in the safetensors format, and pickled ones can run code. Choose another.")


@contextmanager
def _needing_extra() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"An encoder needs the extra lsmm[encoders] ({one_line(str(error))}). "
            "In lsmm's folder, run: pip install '.[encoders]'"
        ) from error
