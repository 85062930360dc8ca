"""50,000 rows x 350 features x 26 labels: the peak of an AutoLSMM fit and a prediction."""

import time

from benchmarks.common import peak_gigabytes, show
from benchmarks.synthetic import arts_like
from lsmm import AutoLSMM
from lsmm.evaluation.metrics import average_precision


def main() -> None:
    X, Y = arts_like(52_000, 350, 26)
    started = time.process_time()
    model = AutoLSMM(verbose=False).fit(X[:50_000], Y[:50_000])
    fitted = time.process_time()
    precision = average_precision(Y[50_000:], model.predict_proba(X[50_000:]))
    seconds = f"{fitted - started:.0f} s and {time.process_time() - fitted:.0f} s of CPU time"
    detail = f"{seconds}, average precision {precision:.3f}"
    show("AutoLSMM on 50,000 rows, and 2,000 queries", peak_gigabytes(), "GB at peak", detail)
