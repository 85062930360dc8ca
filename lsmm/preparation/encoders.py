"""Sentence encoders, from the Hugging Face Hub or a folder. PyTorch is imported only when one is loaded."""

import math
import os
import re
import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from lsmm._support.arrays import Floats
from lsmm._support.files import one_line
from lsmm._support.progress import progress_bar
from lsmm._support.stored import Sizes, Stored, require
from lsmm.datasets.cells import without_surrogates
from lsmm.datasets.dataset import Dataset
from lsmm.datasets.messages import listed, notice
from lsmm.errors import InputError
from lsmm.preparation.encoder_files import refuse_code, transformer_folders
from lsmm.preparation.hub import COMMIT, HUB_NAME, needing_extra, parse_name, snapshot

MOST_TOKENS = 512  # of a text, where the encoder would read more: the cost grows with their square
_MOST_CHARACTERS = 50_000  # far more than those tokens take, so that a huge text is cut before it is split
_BATCH = 32
# Saved models hold the vectors of these, so they never change. The long one shows how far the encoder reads.
_PROBE_TEXTS = ("Is this the same encoder?", "One word follows another. " * 20 + "Zähle bis 12, 谢谢! " * 60)
_PROBE_NAME = "name of a label"
_PROBE_TOLERANCE = 1e-3  # between vectors of length 1. Processors and batches differ by about 1e-6.
_DOCUMENT_PROMPTS = ("document", "passage", "corpus")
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
_LOADING = {**_WITHOUT_CODE, "dtype": "float32", "ignore_mismatched_sizes": False}
# So that threads load an encoder once, and take turns with its tokenizer, which keeps a state.
_LOCK = threading.RLock()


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
    text_prompt, name_prompt : str or None
        What is put before each text, and before each label's name. None leaves it to the encoder.
    """

    name: str
    revision: str | None
    most_tokens: Annotated[int, Stored(least=1, most=2**20)]
    probe: Annotated[Floats, Stored("3 embedding", -1, 1)]
    text_prompt: str | None = None
    name_prompt: str | None = None

    def embed(self, data: Dataset) -> Dataset:
        """The data with `embeddings` and, if it has labels, `label_embeddings` of their names and descriptions.

        A row's text columns are read as one text. The vectors have length 1, but that of an empty text is 0.
        """
        if not data.texts:
            raise InputError("An encoder reads text, but the data has none. Name its column with `text`.")
        texts = data.joined_texts()
        model = self._model
        embeddings = _vectors(model, texts, self.text_prompt)
        if not data.label_names:
            return replace(data, embeddings=embeddings)
        _notice_long_texts(model, texts)
        described = zip(data.shown_labels, data.label_descriptions or [""] * len(data.label_names), strict=True)
        names = [
            f"{readable(name)}: {about}" if about not in ("", name) else readable(name) for name, about in described
        ]
        return replace(data, embeddings=embeddings, label_embeddings=_vectors(model, names, self.name_prompt, True))

    def moved_to(self, name: str | os.PathLike[str]) -> "Encoder":
        """The same encoder, to be found in another folder or under another name. It must give the same vectors.

        Its own name keeps its revision, and lets it be downloaded whatever its size.
        """
        name, revision = _locate(name, own=self)
        return replace(self, name=name, revision=revision)

    @property
    def _model(self) -> Any:
        with _LOCK:
            model = _load(self.name, self.revision, self.most_tokens)
            probe = _probe(model, self.text_prompt, self.name_prompt)
        if probe.shape != self.probe.shape or not np.linalg.norm(probe - self.probe, axis=1).max() < _PROBE_TOLERANCE:
            raise InputError(
                f"The encoder {self.name!r} gives other vectors than the one that the model was fitted with. "
                "Name a copy of that one with `encoder`, or fit the model again."
            )
        return model

    def _check_stored(self, sizes: Sizes) -> None:
        is_pinned = self.revision is None or (COMMIT.fullmatch(self.revision) and HUB_NAME.fullmatch(self.name))
        require(is_pinned, "its encoder's revision is no commit")


def open_encoder(name: str | os.PathLike[str], prompt: str | None = None) -> Encoder:
    """Load a sentence-transformers model from a folder, or else by its name on the Hugging Face Hub.

    A name without an owner is one of sentence-transformers' own, such as "all-MiniLM-L6-v2", and "@revision" may
    follow. A model that needs code of its own, or whose weights are pickled, is refused. `prompt` replaces its own.
    """
    name, revision = _locate(name)
    with _LOCK:
        model = _load(name, revision, MOST_TOKENS)
        with _reading(name):
            _refuse_missing_weights(model, _folder(name, revision))
            # The library itself takes an empty "document" for declared, and so overlooks the other two.
            declared = next(filter(None, map(model.prompts.get, _DOCUMENT_PROMPTS)), None)
            text_prompt = declared if prompt is None else prompt
            return Encoder(name, revision, MOST_TOKENS, _probe(model, text_prompt, prompt), text_prompt, prompt)


def fetch_encoder(name: str, folder: str | os.PathLike[str]) -> str:
    """Copy a model from the Hub to a folder, where `open_encoder` needs no network, and return its revision."""
    cached = snapshot(*parse_name(name))
    shutil.copytree(cached, folder, dirs_exist_ok=True)
    return cached.name


def readable(name: str) -> str:
    """A label's name as words.

    >>> [readable(name) for name in ("kalman-filter", "motion_planning", "PIDControl", "backEnd", "iOS", "C++")]
    ['kalman filter', 'motion planning', 'PID Control', 'back End', 'iOS', 'C++']
    """
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|[-_]", " ", name)
    return " ".join(spaced.split()) or name


def _vectors(model: Any, texts: Sequence[str], prompt: str | None, queries: bool = False) -> Floats:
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
            with _LOCK:
                vectors[start : start + len(batch)] = encode(
                    batch, prompt=prompt, batch_size=_BATCH, normalize_embeddings=True, show_progress_bar=False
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
    with _LOCK:
        longer = sum(length > limit for length in lengths)
    if longer:
        notice(
            f"The encoder reads the first {limit} tokens of a text, or about {limit * 3 // 4} English words, and "
            f"{longer} of {len(texts)} texts are longer. Their later words count only as words."
        )


def _locate(given: str | os.PathLike[str], own: Encoder | None = None) -> tuple[str, str | None]:
    """A folder's absolute path, or a name on the Hub and its commit, which is then in the cache."""
    if given and (folder := Path(given).expanduser()).is_dir():
        return str(folder.absolute()), None
    name, revision = parse_name(os.fspath(given))
    if own is not None and own.name == name:
        revision = revision or own.revision
    return name, snapshot(name, revision).name


def _folder(name: str, revision: str | None) -> Path:
    folder = Path(name) if revision is None else snapshot(name, revision, is_asked_for=False)
    if not folder.is_dir():
        raise InputError(f"The encoder's folder {name!r} is gone. Name its new place with `encoder`.")
    return folder


@cache
def _load(name: str, revision: str | None, most_tokens: int) -> Any:
    folder = _folder(name, revision)
    with needing_extra():
        from sentence_transformers import SentenceTransformer
    with _reading(name):
        refuse_code(folder)
        model = SentenceTransformer(
            str(folder), trust_remote_code=False, local_files_only=True, model_kwargs=dict(_LOADING)
        )
        if most_tokens < model.max_seq_length < math.inf:  # static embeddings have no limit, and need none
            model.max_seq_length = most_tokens
        return model


@cache
def _probe(model: Any, text_prompt: str | None, name_prompt: str | None) -> Floats:
    return np.vstack([_vectors(model, _PROBE_TEXTS, text_prompt), _vectors(model, [_PROBE_NAME], name_prompt, True)])


def _refuse_missing_weights(model: Any, folder: Path) -> None:
    """The library fills them at random. Only a second load tells which they are. No embedding uses the pooler."""
    from transformers import PreTrainedModel

    outermost_last = reversed([each for each in model.modules() if isinstance(each, PreTrainedModel)])
    kinds = {each.config.model_type: type(each) for each in outermost_last}
    for place, model_type in transformer_folders(folder).items():
        if model_type in kinds:
            _, report = kinds[model_type].from_pretrained(
                place, local_files_only=True, output_loading_info=True, **_LOADING
            )
            if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key.split(".")):
                raise InputError(f"its weights do not fit its architecture, and lack {listed(missing, 2)}.")


@contextmanager
def _reading(name: str) -> Iterator[None]:
    """Without the library's bar and report for loading the weights, and with one line for any failure."""
    from transformers.utils import logging

    had_bars = logging.is_progress_bar_enabled()
    verbosity = logging.get_verbosity()
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    try:
        yield
    except Exception as error:  # a damaged file raises whatever its parser does
        raise InputError(f"The encoder {name!r} cannot be used: {one_line(str(error))}") from error
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
