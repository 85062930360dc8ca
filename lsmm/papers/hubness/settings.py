"""What the slides fix, and the long tables in which the experiments hand over their results."""

import pandas as pd

from lsmm._support.files import PathLike, write_text

K = 10
BETAS = (0.01, 0.1, 0.5, 1, 10, 100, 1000)
# Each Laplacian kernel's name in the tables of results, with its beta relative to the largest eigenvalue.
KERNELS: dict[str, float | None] = {**{f"regularized_laplacian_{beta:g}": beta for beta in BETAS}, "commute_time": None}
# The same betas taken as they stand, to show which of the two scales is the slides'.
ABSOLUTE_KERNELS = {f"absolute_laplacian_{beta:g}": beta for beta in BETAS}
TITLES = {
    "cosine": "Cosine",
    **{name: f"Laplacian, β = {beta:g}" for name, beta in KERNELS.items() if beta},
    "commute_time": "Commute time",
    "centered": "Centred cosine",
}


def write_frame(frame: pd.DataFrame, path: PathLike) -> None:
    write_text(path, frame.to_csv(index=False, lineterminator="\n"))


def read_frame(path: PathLike) -> pd.DataFrame:
    """Only an empty cell is missing: "null" and "nan" are words in a corpus."""
    return pd.read_csv(path, keep_default_na=False, na_values=[""])
