"""100,000 sparse rows x 100,000 features x 4,000 labels: a fit, and the top 5 of 10,000 queries, on two threads.

A fit on a tenth of the rows shows how the time grows.
"""

import numpy as np

from benchmarks.common import peak_gigabytes, show, timed
from benchmarks.vote_common import load_compiled_code, tagged_documents, voting_model

_ROWS, _QUERIES = 100_000, 10_000


def main() -> None:
    X, Y = tagged_documents(_ROWS + _QUERIES)
    load_compiled_code()
    tenth = timed(voting_model(2).fit, X[: _ROWS // 10], Y[: _ROWS // 10])[0]
    fitting, model = timed(voting_model(2).fit, X[:_ROWS], Y[:_ROWS])
    asking, top = timed(lambda: np.argpartition(-model.predict_proba(X[_ROWS:]), range(5), axis=1)[:, :5])
    show("The fit and the queries", fitting + asking, "s", f"{fitting:.0f} s and {asking:.0f} s")
    show("The fit against one on a tenth of the rows", fitting / tenth, "times", f"{fitting:.0f} s and {tenth:.1f} s")
    show("Memory, with the data", peak_gigabytes(), "GB at peak")
    truth = Y[_ROWS:].toarray()
    hits, plain_hits = np.take_along_axis(truth, top, 1), truth[:, np.argsort(-model.frequencies_)[:5]]
    for k in (1, 5):
        detail = f"the commonest labels give {100 * plain_hits[:, :k].mean():.1f}"
        show(f"Precision at {k}", 100 * hits[:, :k].mean(), "%", detail)
