"""10,000 rows x 300 features x 1,000 labels: the peak of a default fit and a prediction."""

from benchmarks.common import peak_gigabytes, show, timed
from benchmarks.synthetic import arts_like
from lsmm import BRKNN, LSMM
from lsmm.learners.lsmm.objective import FitSize


def main() -> None:
    X, Y = arts_like(11_000, 300, 1000)
    seconds, model = timed(BRKNN(metric=LSMM(verbose=False)).fit, X[:10_000], Y[:10_000])
    model.predict(X[10_000:])
    estimate = sum(FitSize(10_000, 300, 1000, 2, 32, 40, 4, 1).bytes_by_remedy().values()) / 1e9
    detail = f"the fit estimated {estimate:.2f} GB, and took {seconds:.0f} s for {model.metric_.n_iter_} steps"
    show("BR-KNN with LSMM-SE on 1,000 labels, and 1,000 queries", peak_gigabytes(), "GB at peak", detail)
