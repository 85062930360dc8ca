"""Rows laid out for an exact search by squared Euclidean distance."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsmm._support.arrays import Indices
from lsmm.compiled import selection
from lsmm.compiled.lanes import TILE, WIDTH, aligned_zeros, padded
from lsmm.errors import InputError


class Neighbors(NamedTuple):
    """Queries x k, nearest first. Among equal distances the lower row index comes first."""

    rows: NDArray[np.int32]
    distances: NDArray[np.float64]

    @classmethod
    def empty(cls, n_queries: int, k: int) -> "Neighbors":
        return cls(np.empty((n_queries, k), np.int32), np.empty((n_queries, k)))

    def part(self, block: slice) -> "Neighbors":
        return Neighbors(self.rows[block], self.distances[block])


class Queries(NamedTuple):
    """The same queries as each part of an index sees them: parts x queries (x dimensions)."""

    rounded: NDArray[np.float32]
    norms: NDArray[np.float32]
    exact: NDArray[np.float64]


def check_parts(parts: Indices | None, n_rows: int, n_parts: int, giver: str = "The search was given") -> None:
    if parts is None:
        return
    is_column = isinstance(parts, np.ndarray) and parts.dtype.kind in "iu" and parts.shape == (n_rows,)
    if not is_column or parts.min() < 0 or parts.max() >= n_parts:
        raise InputError(
            f"{giver} parts that do not fit. "
            f"Give an array with an integer from 0 to {n_parts - 1} for each of the {n_rows} training rows."
        )


class Index:
    """Points (rows x dimensions, float64) that may lie in several parts, each with coordinates of its own.

    Each part is centred, rounded to float32 and cut into transposed panels of WIDTH rows. A slot is a place
    in those panels; with a single part, row i lies in slot i.
    """

    def __init__(self, points: NDArray[np.float64], parts: Indices | None = None, n_parts: int = 1) -> None:
        n, d = points.shape
        check_parts(parts, n, n_parts)
        self.points = points
        groups = [np.arange(n) if parts is None else np.flatnonzero(parts == part) for part in range(n_parts)]
        sizes = [padded(len(group)) for group in groups]
        starts = np.cumsum([0, *sizes])
        # A bound on the error of a float32 distance, as a share of the two squared norms.
        self.rounding = (d + 10) * 2.0**-24
        self.panel_part = np.repeat(np.arange(n_parts, dtype=np.int32), np.array(sizes) // WIDTH)
        self.row_in_slot = np.full(starts[-1], -1, np.int32)
        self.slot_of_row = np.empty(n, np.int32)
        self.centres = np.zeros((n_parts, d))
        extent = 0.0
        for part, (group, start) in enumerate(zip(groups, starts, strict=False)):
            self.row_in_slot[start : start + len(group)] = group
            self.slot_of_row[group] = start + np.arange(len(group))
            if len(group):
                members = points if len(group) == n else points[group]
                self.centres[part] = members.mean(axis=0)
                extent = max(extent, float(np.ptp(members, axis=0).max()))
        self.scale = 2.0 ** -np.ceil(np.log2(max(extent, 1e-300)))
        self.panels = aligned_zeros((len(self.panel_part), d, WIDTH), np.float32)
        self.norms = aligned_zeros((len(self.row_in_slot),), np.float32)
        selection.fill_panels(
            points,
            self.row_in_slot,
            self.panel_part,
            self.centres,
            self.scale,
            self.rounding,
            self.panels,
            self.norms,
        )

    def queries(self, exact: NDArray[np.float64]) -> Queries:
        if exact.ndim != 3 or (len(exact), exact.shape[2]) != self.centres.shape:
            n_parts, width = self.centres.shape
            raise InputError(
                f"The queries have the shape {exact.shape}, but the rows need ({n_parts}, queries, {width}). "
                "Check that the metric gives all rows the same number of dimensions."
            )
        rounded, norms = np.empty(exact.shape, np.float32), np.empty(exact.shape[:2], np.float32)
        selection.round_queries(exact, self.centres, self.scale, self.rounding, rounded, norms)
        return Queries(rounded, norms, exact)

    def scratch(self, n_queries: int | None = None) -> NDArray[np.float32]:
        """Room for the bounds of one batch. Wide panels need a larger batch to repay reading them."""
        batch = n_queries or TILE * (4 if self.points.shape[1] <= 2 * WIDTH else 12)
        return aligned_zeros((batch, len(self.row_in_slot)), np.float32)

    def search(
        self, queries: Queries, block: slice, leave_out: bool, bounds: NDArray[np.float32], out: Neighbors
    ) -> None:
        """Fill `out` for a block of the queries. With `leave_out`, query i is row i and is not its own neighbour."""
        positions = np.arange(block.start, block.stop, dtype=np.int32)
        own_slots = self.slot_of_row[block] if leave_out else np.full(len(positions), -1, np.int32)
        lists = np.empty(len(self.norms), np.int32), np.empty(2 * (len(self.norms) + WIDTH), np.float32)
        selection.search(
            *(self.panels, self.norms, self.panel_part, self.row_in_slot, self.points, self.rounding),
            *(*queries, positions, own_slots, bounds, *lists, *out),
        )
