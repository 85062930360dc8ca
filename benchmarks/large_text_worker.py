"""The steps of `large_text` that need a process of their own. They use only what an earlier release has too."""

import pickle
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from lsmm._support.memory import peak_bytes


def predict(model_file: str, test_file: str, out: str) -> None:
    from lsmm import load_model

    started = time.process_time()
    model = load_model(model_file)
    loaded = time.process_time()
    scores = model.predict_proba(test_file)
    costs = [loaded - started, time.process_time() - loaded, peak_bytes()]
    np.savez(out, costs=costs, scores=scores, decisions=model.predict(test_file), names=model.label_names)


def fit_peer(folder: str, train_file: str) -> None:
    """A label tree with napkinXC's defaults. Texts become tf-idf of words, their pairs and runs of characters."""
    from napkinxc.models import PLT
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_union
    from sklearn.preprocessing import Normalizer

    rows, labels = _unpickled(train_file)
    features = Normalizer()
    if isinstance(rows, list):
        words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
        runs = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True)
        features = make_union(words, runs)
    PLT(folder, threads=1, seed=0).fit(features.fit_transform(rows).astype(np.float32), labels)
    Path(folder, "features.pickle").write_bytes(pickle.dumps(features))


def predict_peer(folder: str, test_file: str, out: str) -> None:
    from napkinxc.models import PLT

    started = time.process_time()
    features = _unpickled(Path(folder, "features.pickle"))
    tree = PLT(folder, threads=1)
    tree.load()
    loaded = time.process_time()
    best = tree.predict(features.transform(_unpickled(test_file)[0]).astype(np.float32), top_k=5)
    costs = [loaded - started, time.process_time() - loaded, peak_bytes()]
    np.savez(out, costs=costs, first=[labels[0] for labels in best])


def _unpickled(path: str | Path) -> Any:
    return pickle.loads(Path(path).read_bytes())


if __name__ == "__main__":
    steps: dict[str, Any] = {"predict": predict, "fit_peer": fit_peer, "predict_peer": predict_peer}
    steps[sys.argv[1]](*sys.argv[2:])
