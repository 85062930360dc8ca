"""What `predict --review` shows: how often rows are right by their confidence, and which rows are unfamiliar."""

import warnings

import numpy as np
import pandas as pd

from benchmarks.common import data_files, dataset
from lsmm import fit_model, load_dataset
from lsmm.datasets.dataset import Dataset
from lsmm.errors import DataWarning

_MOST_TRAINED, _MOST_TESTED = 5000, 3000


def _data_sets() -> dict[str, Dataset]:
    return {
        "GoEmotions": load_dataset(data_files("goemotions")[0], header_row=0, text="column1", tags="column2"),
        "robotics": load_dataset(data_files("robotics"), text=["title", "content"], tags="tags"),
        "R52": load_dataset(data_files("r52"), header_row=0, tags="column1", text="column2"),
        "scene": dataset("scene"),
        "medical": dataset("medical"),
    }


def main() -> None:
    warnings.simplefilter("ignore", DataWarning)
    sets = _data_sets()
    figures = {}
    for name, data in sets.items():
        order = np.random.default_rng(0).permutation(len(data))
        n_tested = min(_MOST_TESTED, len(data) // 3)
        model, new = fit_model(data.take(order[n_tested:][:_MOST_TRAINED])), data.take(order[:n_tested])
        table = model.tag(new, review=True).assign(right=(model.predict(new) == new.Y).all(axis=1))
        quarters = table.groupby(pd.qcut(-table["confidence"].rank(method="first"), 4, labels=False))
        means = quarters[["right", "confidence"]].mean().to_numpy()
        figures[name] = {f"quarter {n + 1}": f"{right:.2f} ({said:.2f})" for n, (right, said) in enumerate(means)}
        figures[name] |= {"all": f"{table['right'].mean():.2f}", "unfamiliar": f"{table['unfamiliar'].mean():.1%}"}
        if name == "GoEmotions":
            questions = model.tag(sets["robotics"].joined_texts(), review=True)
            print(f"Robotics questions that a GoEmotions model finds unfamiliar: {questions['unfamiliar'].mean():.1%}")
    print("The share of rows that are wholly right (their mean confidence), from the most confident quarter down")
    print(pd.DataFrame(figures).T.to_string())
