"""The loops behind the neighbour search: float32 bounds shortlist rows, and float64 distances decide."""

import numpy as np

from lsmm._support.arrays import Floats, Indices, Labels
from lsmm.compiled.cache import helper, kernel
from lsmm.compiled.lanes import (
    TILE,
    WIDTH,
    count_bits,
    load,
    lowest_bit,
    minimum,
    multiply_add,
    not_above,
    prefetch,
    splat,
    store,
    tile_product,
    total,
)


@kernel
def fill_panels(
    points: Floats,
    row_in_slot: Indices,
    panel_part: Indices,
    centres: Floats,
    scale: float,
    rounding: float,
    panels: Floats,
    norms: Floats,
) -> None:
    """Panels hold -2 x, so a product with a query lacks only the two norms. Empty slots are infinitely far."""
    for slot in range(len(row_in_slot)):
        row, panel, norm = row_in_slot[slot], slot // WIDTH, 0.0
        if row < 0:
            norms[slot] = np.inf
            continue
        for axis in range(points.shape[1]):
            value = (points[row, axis] - centres[panel_part[panel], axis]) * scale
            panels[panel, axis, slot % WIDTH] = -2 * value
            norm += value * value
        norms[slot] = norm * (1 + rounding)


@kernel
def round_queries(
    exact: Floats, centres: Floats, scale: float, rounding: float, rounded: Floats, norms: Floats
) -> None:
    for part in range(exact.shape[0]):
        for query in range(exact.shape[1]):
            norm = 0.0
            for axis in range(exact.shape[2]):
                value = (exact[part, query, axis] - centres[part, axis]) * scale
                rounded[part, query, axis] = value
                norm += value * value
            norms[part, query] = norm * (1 + rounding)


@helper
def _upper_bounds(
    panels: Floats,
    norms: Floats,
    panel_part: Indices,
    queries: Floats,
    query_norms: Floats,
    block: Indices,
    out: Floats,
) -> None:
    """out[i, slot] is at least the squared distance from query block[i] to the row in that slot."""
    d = panels.shape[1]
    for panel in range(len(panels)):
        part, row_norms = panel_part[panel], load(norms, panel * WIDTH)
        for first in range(0, len(block), TILE):
            tile = tile_product(queries[part], (d, 1), block[first:], (0, d), panels[panel], 0)
            for t in range(TILE):
                if first + t < len(block):
                    both_norms = row_norms + splat(out, query_norms[part, block[first + t]])
                    store(out, (first + t) * out.shape[1] + panel * WIDTH, tile[t] + both_norms)


@helper
def _kth_smallest(values: Floats, count: int, k: int) -> np.floating:
    for position in range(count, -(-count // WIDTH) * WIDTH):
        values[position] = np.inf
    best = np.float32(np.inf)
    for position in range(count):
        value, rank = values[position], 0
        for offset in range(0, count, WIDTH):
            rank += count_bits(not_above(load(values, offset), splat(values, value)))
        best = value if rank >= k and value < best else best
    return best


@helper
def _shortlist(bounds: Floats, k: int, rounding: float, query_norm: float, found: Indices, spare: Floats) -> int:
    """Put into `found` every position of `bounds` that could be among the k nearest; return how many.

    A row within squared distance B of the query has a squared norm of at most 2 (|q|^2 + B). That limits
    how far rounding can have raised its bound.
    """
    slack, stretch = 6 * rounding * query_norm + 1e-30, 1 + 4 * rounding
    # The minima of disjoint groups are distinct entries, so their k-th smallest is at least the true one.
    stride = -(-3 * k // (2 * WIDTH)) * WIDTH
    for group in range(0, stride, WIDTH):
        least = splat(bounds, np.inf)
        for offset in range(group, len(bounds), stride):
            least = minimum(load(bounds, offset), least)
        store(spare, group, least)
    limit, count = splat(bounds, _kth_smallest(spare, stride, k) * stretch + slack), 0
    for offset in range(0, len(bounds), WIDTH):
        bits = not_above(load(bounds, offset), limit)
        while bits:
            found[count] = offset + lowest_bit(bits)
            spare[count] = bounds[found[count]]
            count, bits = count + 1, bits & (bits - 1)
    if count <= k or count > 4 * stride:  # ranking a mass of ties would cost more than it saves
        return count
    tighter, kept = _kth_smallest(spare, count, k) * stretch + slack, 0
    for position in range(count):
        found[kept] = found[position]
        kept += not spare[position] > tighter
    return kept


@helper
def _squared_distance(left: Floats, right: Floats) -> float:
    whole, squares = len(left) // WIDTH * WIDTH, splat(left, 0.0)
    for offset in range(0, whole, WIDTH):
        difference = load(left, offset) - load(right, offset)
        squares = multiply_add(difference, difference, squares)
    distance = total(squares)
    for axis in range(whole, len(left)):
        distance += (left[axis] - right[axis]) ** 2
    return distance


@helper
def _insert(rows: Indices, distances: Floats, held: int, row: int, distance: float) -> int:
    """Keep the nearest rows in order, the lower index first among equals. Returns how many are held."""
    place = held
    while place and (distance < distances[place - 1] or (distance == distances[place - 1] and row < rows[place - 1])):
        if place < len(rows):
            rows[place], distances[place] = rows[place - 1], distances[place - 1]
        place -= 1
    if place < len(rows):
        rows[place], distances[place] = row, distance
    return min(held + 1, len(rows))


@kernel
def search(
    panels: Floats,
    norms: Floats,
    panel_part: Indices,
    row_in_slot: Indices,
    exact_rows: Floats,
    rounding: float,
    queries: Floats,
    query_norms: Floats,
    exact_queries: Floats,
    block: Indices,
    own_slots: Indices,
    bounds: Floats,
    found: Indices,
    spare: Floats,
    rows: Indices,
    distances: Floats,
) -> None:
    """Fill `rows` and `distances` for the queries in `block`, len(bounds) of them at a time.

    own_slots[i] is left out for query block[i], unless it is -1. `bounds` keeps the last batch's bounds, and
    `found` and `spare` are scratch.
    """
    k = rows.shape[1]
    for first in range(0, len(block), len(bounds)):
        batch = block[first : first + len(bounds)]
        _upper_bounds(panels, norms, panel_part, queries, query_norms, batch, bounds)
        for i in range(len(batch)):
            query, own, held, query_norm = batch[i], own_slots[first + i], 0, 0.0
            if own >= 0:
                bounds[i, own] = np.inf
            for part in range(len(query_norms)):
                query_norm = max(query_norm, query_norms[part, query])
            shortlist = found[: _shortlist(bounds[i], k, rounding, query_norm, found, spare)]
            for slot in shortlist:
                for axis in range(0, min(exact_rows.shape[1], WIDTH), 8):
                    prefetch(exact_rows, row_in_slot[slot] * exact_rows.shape[1] + axis)
            for slot in shortlist:
                row = row_in_slot[slot]
                if row >= 0 and slot != own:
                    point = exact_queries[panel_part[slot // WIDTH], query]
                    distance = _squared_distance(point, exact_rows[row])
                    held = _insert(rows[first + i], distances[first + i], held, row, distance)


@kernel
def search_by_class(
    X: Floats,
    labels: Labels,
    members: Indices,
    n_negatives: Indices,
    block: Indices,
    nearest: Indices,
    bounds: Floats,
    rounding: float,
    norms: Floats,
    targets: Indices,
    imposters: Indices,
) -> None:
    """For each label and each row of `block`, its nearest rows that agree and that disagree on the label.

    `labels` is labels x rows; `members` lists each label's negatives and then its positives. `nearest` and
    `bounds` come from `search`. The outputs are labels x len(block) x count, padded with the row itself.
    """
    n = len(X)
    gathered, found = np.empty(n + WIDTH, np.float32), np.empty(n + WIDTH, np.int32)
    longest = max(targets.shape[2], imposters.shape[2])
    spare = np.empty(2 * max(n, longest) + 2 * WIDTH, np.float32)
    known, known_for, kept = np.empty(n), np.full(n, -1, np.int32), np.empty(longest)
    for i in range(len(block)):
        anchor = block[i]
        for label in range(len(labels)):
            for positive in range(2):
                out = targets[label, i] if labels[label, anchor] == positive else imposters[label, i]
                held = 0
                for row in nearest[i]:  # enough for the common class, as a rule
                    if held == len(out):
                        break
                    out[held] = row
                    held += labels[label, row] == positive
                if held == len(out):
                    continue
                split = n_negatives[label]
                group = members[label, split:] if positive else members[label, :split]
                size = -(-len(group) // WIDTH) * WIDTH
                for position in range(len(group)):
                    gathered[position] = bounds[i, group[position]]
                for position in range(len(group), size):
                    gathered[position] = np.inf
                count = 0
                for position in range(_shortlist(gathered[:size], len(out), rounding, norms[anchor], found, spare)):
                    if found[position] < len(group) and group[found[position]] != anchor:
                        found[count] = group[found[position]]
                        count += 1
                if count <= len(out):  # pairs form a set, so there is nothing to rank
                    for position in range(len(out)):
                        out[position] = found[position] if position < count else anchor
                    continue
                held = 0
                for row in found[:count]:
                    if known_for[row] != anchor:
                        known[row], known_for[row] = _squared_distance(X[anchor], X[row]), anchor
                    held = _insert(out, kept, held, row, known[row])


@kernel
def select_smallest(values: Floats, excluded: Indices, rows: Indices, smallest: Floats) -> None:
    k = rows.shape[1]
    for i in range(len(values)):
        held = 0
        for column in range(values.shape[1]):
            if column != excluded[i] and (held < k or values[i, column] < smallest[i, k - 1]):
                held = _insert(rows[i], smallest[i], held, column, values[i, column])
