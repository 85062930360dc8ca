"""Whether AutoLSMM keeps a learned metric where it pays, on subsets of Bibtex and Delicious. Nothing here is timed.

Each subset is also fitted with the metric forced on or off, and all fits are scored on the data set's own test rows.
"""

from unittest.mock import patch

import numpy as np

from benchmarks.common import data_files, show
from lsmm import AutoLSMM, load_dataset
from lsmm.auto import fitting
from lsmm.evaluation.metrics import average_precision

_ROWS, _MOST_LABELS = 3000, 350


def main() -> None:
    for name in ("bibtex", "delicious"):
        train, test = map(load_dataset, data_files(name))
        rows, rarest_first = np.random.default_rng(1).permutation(len(train))[:_ROWS], np.argsort(train.Y.sum(axis=0))
        for kind, labels in ("rare labels", rarest_first[: len(rarest_first) * 2 // 3]), ("any labels", rarest_first):
            labels = labels[:: -(-len(labels) // _MOST_LABELS)]
            X, Y = train.X[rows], train.Y[rows][:, labels]
            chosen = AutoLSMM(verbose=False).fit(X, Y)
            is_kept = chosen.settings_["learned_metric"]
            with patch.object(fitting, "metric_gains", return_value=np.full(2, -1 if is_kept else 1)):
                forced = AutoLSMM(verbose=False).fit(X, Y)
            ours, other = (
                average_precision(test.Y[:, labels], each.predict_proba(test.X)) for each in (chosen, forced)
            )
            detail = f"with the metric {'kept' if is_kept else 'dropped'}, and {other:.3f} the other way"
            show(f"{name}, {_ROWS:,} rows, {len(labels)} {kind}", ours, "av. precision", detail)
