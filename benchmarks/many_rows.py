"""50,000 rows x 350 features x 26 labels: the peak of a default fit and a prediction."""

from benchmarks.common import peak_gigabytes, show, timed
from benchmarks.synthetic import arts_like
from lsmm import LSMM, MLKNN
from lsmm.learners.lsmm.objective import FitSize


def main() -> None:
    X, Y = arts_like(55_000, 350, 26)
    seconds, model = timed(MLKNN(metric=LSMM(verbose=False)).fit, X[:50_000], Y[:50_000])
    model.predict(X[50_000:])
    estimate = sum(FitSize(50_000, 350, 26, 2, 32, 40, 4, 1).bytes_by_remedy().values()) / 1e9
    detail = f"the fit estimated {estimate:.2f} GB beyond its input, and took {seconds:.0f} s"
    show("ML-KNN with LSMM-SE on 50,000 rows, and 5,000 queries", peak_gigabytes(), "GB at peak", detail)
