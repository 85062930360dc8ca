"""The loops behind one evaluation of LSMM's objective."""

import numpy as np

from lsmm._support.arrays import Floats, Indices
from lsmm.compiled.cache import helper, kernel
from lsmm.compiled.lanes import (
    WIDTH,
    load,
    lowest_bit,
    maximum,
    minimum,
    multiply_add,
    not_above,
    splat,
    store,
    store_squared_lengths,
    total,
)
from lsmm.compiled.products import add_back_projection, clear_rows, project_rows
from lsmm.compiled.sparse_rows import add_rows_times, add_rows_transposed_times

_ALL_LANES = (1 << WIDTH) - 1


@helper
def _measure(
    Z: Floats, anchors: Indices, table: Indices, table_rows: Indices, padding: float, distances: Floats
) -> None:
    """The squared distance of each anchor to each partner in its row of `table`, one after another."""
    width, count = Z.shape[1], table.shape[1]
    for i in range(len(anchors)):
        anchor, row, first = anchors[i], np.uintp(table_rows[i]), np.uintp(i * count)
        here = load(Z, anchor * width)
        if width == WIDTH and count >= 4:
            for start in range(0, count, 4):
                pair = np.uintp(min(start, count - 4))  # the last four may overlap those before
                four = (
                    load(Z, table[row, pair] * WIDTH) - here,
                    load(Z, table[row, pair + np.uintp(1)] * WIDTH) - here,
                    load(Z, table[row, pair + np.uintp(2)] * WIDTH) - here,
                    load(Z, table[row, pair + np.uintp(3)] * WIDTH) - here,
                )
                store_squared_lengths(distances, first + pair, four)
        else:
            for each in range(np.uintp(count)):
                squares = splat(Z, 0.0)
                for column in range(0, width, WIDTH):
                    difference = load(Z, anchor * width + column) - load(Z, table[row, each] * width + column)
                    squares = multiply_add(difference, difference, squares)
                distances[first + each] = total(squares)
        last = count - 1
        while last >= 0 and table[row, last] == anchor:
            distances[i * count + last], last = padding, last - 1
    for unused in range(len(anchors) * count, WIDTH * count):
        distances[unused] = padding


@helper
def _pull(Z: Floats, G: Floats, anchors: Indices, table: Indices, table_rows: Indices, slopes: Floats) -> None:
    """Add the pairs' gradient by Z to G, skipping those past the margin."""
    width, count, zeros = Z.shape[1], table.shape[1], splat(Z, 0.0)
    for column in range(0, width, WIDTH):
        for i in range(len(anchors)):
            place, row, gathered = anchors[i] * width + column, np.uintp(table_rows[i]), zeros
            here = load(Z, place)
            for first in range(0, count, WIDTH):
                some = load(slopes, i * count + first)
                bits = ~(not_above(some, zeros) & not_above(zeros, some)) & ((1 << min(WIDTH, count - first)) - 1)
                while bits:
                    pair, bits = first + lowest_bit(bits), bits & (bits - 1)
                    there = table[row, np.uintp(pair)] * width + column
                    slope, difference = splat(Z, slopes[np.uintp(i * count + pair)]), load(Z, there) - here
                    gathered = multiply_add(slope, difference, gathered)
                    store(G, there, multiply_add(slope, difference, load(G, there)))
            store(G, place, load(G, place) - gathered)


@helper
def _hinge(
    Z: Floats,
    G: Floats,
    anchors: Indices,
    table: Indices,
    table_rows: Indices,
    sign: float,
    constants: tuple[float, float, float],
    values: Floats,
) -> float:
    """The smooth hinge of up to WIDTH anchors' targets (sign 1) or imposters (-1). Its gradient is added to G.

    Each stage covers all those anchors, so that it need not wait for the stage before.
    """
    gamma, alpha, weight = constants
    zeros, ones, loss = splat(Z, 0.0), splat(Z, 1.0), 0.0
    _measure(Z, anchors, table, table_rows, -sign * np.inf, values)
    for offset in range(0, WIDTH * table.shape[1], WIDTH):
        margins = splat(Z, sign) * (splat(Z, gamma) - splat(Z, alpha) * load(values, offset))
        shortfalls = maximum(zeros, ones - margins)
        slopes = minimum(ones, shortfalls)
        loss += total(slopes * (shortfalls - splat(Z, 0.5) * slopes))
        store(values, offset, slopes * splat(Z, sign * weight))
    _pull(Z, G, anchors, table, table_rows, values)
    return loss


@kernel
def part_loss(
    X: Floats,
    sources: Indices,
    starts: Indices,
    columns: Indices,
    entries: Floats,
    maps: Floats,
    slot: int,
    anchors: Indices,
    touched: Indices,
    target_lists: Indices,
    target_list_of: Indices,
    imposters: Indices,
    weight: float,
    gamma: float,
    alpha: float,
    gradient: Floats,
    Z: Floats,
    G: Floats,
    V: Floats,
    indices: Indices,
    values: Floats,
) -> float:
    """`weight` times one part's smooth hinge under maps[0] + maps[slot]; its gradient goes to gradient[slot].

    If `starts` is empty, the rows are X and `sources` is `touched`. Otherwise the rows are the CSR matrix of `starts`,
    `columns` and `entries` times X, and `sources` is the rows of X in use. Z, G, V, `indices` and `values` are
    scratch. G holds zeros before and after. A list of partners shorter than its row is padded with the anchor itself.
    """
    out, width, csr, factored = gradient[slot], Z.shape[1], (starts, columns, entries), len(starts) > 0
    shared, local, zeros = maps[0], maps[slot], splat(Z, 0.0)
    for offset in range(0, out.size, WIDTH):
        store(out, offset, load(shared, offset) + load(local, offset))
    project_rows(X, sources, out, V if factored else Z)
    if factored:
        clear_rows(Z, touched)
        add_rows_times(csr, touched, V, Z)

    constants, loss = (gamma, alpha, 2 * alpha * weight), 0.0
    for first in range(0, len(anchors), WIDTH):
        some = anchors[first : first + WIDTH]
        for i in range(len(some)):
            indices[i] = target_list_of[some[i]]
        loss += _hinge(Z, G, some, target_lists, indices, 1.0, constants, values)
        loss += _hinge(Z, G, some, imposters, some, -1.0, constants, values)

    n_moved = 0
    for row in touched:
        still = _ALL_LANES
        for column in range(0, width, WIDTH):
            forces = load(G, row * width + column)
            still &= not_above(forces, zeros) & not_above(zeros, forces)
        indices[n_moved] = row
        n_moved += still != _ALL_LANES
    moved = indices[:n_moved]
    for offset in range(0, out.size, WIDTH):
        store(out, offset, zeros)
    if factored:
        clear_rows(V, sources)
        add_rows_transposed_times(csr, moved, G, V)
    add_back_projection(X, sources if factored else moved, V if factored else G, out)
    clear_rows(G, touched)
    return loss * weight


@kernel
def add_penalties(maps: Floats, gradient: Floats, n_labels: int, global_penalty: float, local_penalty: float) -> float:
    """Turn the parts' gradients into the objective's, adding them in a fixed order. Returns the penalty."""
    size, share, penalty = maps[0].size, splat(maps, 1 / n_labels), 0.0
    for slot in range(len(maps)):
        strength = local_penalty if slot else global_penalty
        twice, squares = splat(maps, 2 * strength), 0.0
        for offset in range(0, size, WIDTH):
            entries, from_pairs = load(maps, slot * size + offset), splat(maps, 0.0)
            if slot:
                from_pairs = share * load(gradient, slot * size + offset)
                store(gradient, offset, load(gradient, offset) + from_pairs)
            store(gradient, slot * size + offset, multiply_add(twice, entries, from_pairs))
            squares += total(entries * entries)
        penalty += strength * squares
    return penalty
