"""What the default rank and stopping rule cost in average precision. Nothing here is timed."""

import numpy as np

from benchmarks.common import average_precision, folds_of, show
from lsmm import LSMM


def main() -> None:
    learners = [LSMM(verbose=False), LSMM(n_components="full", tol=1e-6, max_iter=1000, verbose=False)]
    for name in ("scene", "medical"):
        by_fold = [
            [average_precision(learner.fit(fold.X_train, fold.Y_train), fold) for learner in learners]
            for fold in folds_of(name, "0-9")
        ]
        default, full = np.mean(by_fold, axis=0)
        what = f"Default minus full rank to convergence, on {name}"
        show(what, default - full, "avg. precision", f"{default:.4f} and {full:.4f} over 10 folds")
