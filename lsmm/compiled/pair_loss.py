"""The loops behind one evaluation of LSMM's objective."""

from typing import Any

from lsmm.compiled.cache import helper, kernel
from lsmm.compiled.lanes import WIDTH, load, multiply_add, not_above, splat, store, total
from lsmm.compiled.products import add_back_projection, project_rows


@helper
def _measure(Z: Any, anchor: int, partners: Any, distances: Any) -> None:
    width = Z.shape[1]
    if width == WIDTH:
        here = load(Z, anchor * WIDTH)
        for pair in range(len(partners)):
            difference = here - load(Z, partners[pair] * WIDTH)
            distances[pair] = total(difference * difference)
        return
    for pair in range(len(partners)):
        squares = splat(Z, 0.0)
        for column in range(0, width, WIDTH):
            difference = load(Z, anchor * width + column) - load(Z, partners[pair] * width + column)
            squares = multiply_add(difference, difference, squares)
        distances[pair] = total(squares)


@helper
def _pull(Z: Any, G: Any, anchor: int, partners: Any, slopes: Any) -> None:
    width = Z.shape[1]
    for column in range(0, width, WIDTH):
        here, gathered = load(Z, anchor * width + column), splat(Z, 0.0)
        for pair in range(len(partners)):
            there = partners[pair] * width + column
            force = splat(Z, slopes[pair]) * (here - load(Z, there))
            gathered = gathered + force
            store(G, there, load(G, there) - force)
        store(G, anchor * width + column, load(G, anchor * width + column) + gathered)


@kernel
def part_loss(
    X: Any,
    features: Any,
    maps: Any,
    slot: int,
    anchors: Any,
    touched: Any,
    target_lists: Any,
    target_list_of: Any,
    imposters: Any,
    gamma: float,
    alpha: float,
    gradient: Any,
    Z: Any,
    G: Any,
    indices: Any,
    values: Any,
) -> float:
    """One part's mean smooth hinge under maps[0] + maps[slot]; its gradient goes to gradient[slot].

    Z, G, `indices` and `values` are scratch. G holds zeros before and after. A list of partners shorter
    than its row is padded with the anchor itself.
    """
    out, width = gradient[slot], Z.shape[1]
    shared, local, zeros = maps[0], maps[slot], splat(Z, 0.0)
    for offset in range(0, out.size, WIDTH):
        store(out, offset, load(shared, offset) + load(local, offset))
    project_rows(X, touched, features, out, Z)

    n_targets, n_imposters = target_lists.shape[1], imposters.shape[1]
    n_pairs = n_targets + n_imposters
    partners, distances, signs, losses = indices[:n_pairs], values[0], values[1], values[2]
    one, half, zero = Z.dtype.type(1), Z.dtype.type(0.5), Z.dtype.type(0)
    threshold, scale = Z.dtype.type(gamma), Z.dtype.type(alpha)
    weight = Z.dtype.type(2 * alpha / len(anchors))
    for pair in range(n_pairs):
        signs[pair] = 1 if pair < n_targets else -1
    loss = 0.0
    for anchor in anchors:
        listed = target_list_of[anchor]
        for pair in range(n_targets):
            partners[pair] = target_lists[listed, pair]
        for pair in range(n_imposters):
            partners[n_targets + pair] = imposters[anchor, pair]
        _measure(Z, anchor, partners, distances)
        for pair in range(n_pairs):
            shortfall = one - signs[pair] * (threshold - scale * distances[pair])
            slope = zero if partners[pair] == anchor or shortfall < zero else shortfall
            slope = one if slope > one else slope
            losses[pair] = slope * (shortfall - half * slope)
            distances[pair] = slope * signs[pair] * weight
        for offset in range(0, len(losses), WIDTH):
            loss += total(load(losses, offset))
        inside = 0
        for pair in range(n_pairs):  # without a branch, which would be mispredicted half the time
            slope = distances[pair]
            partners[inside], distances[inside] = partners[pair], slope
            inside += slope != zero
        _pull(Z, G, anchor, partners[:inside], distances)

    moved = 0
    for row in touched:
        still = (1 << WIDTH) - 1
        for column in range(0, width, WIDTH):
            forces = load(G, row * width + column)
            still &= not_above(forces, zeros) & not_above(zeros, forces)
        indices[moved] = row
        moved += still != (1 << WIDTH) - 1
    for offset in range(0, out.size, WIDTH):
        store(out, offset, zeros)
    add_back_projection(X, indices[:moved], features, G, out)
    for row in touched:
        for column in range(0, width, WIDTH):
            store(G, row * width + column, zeros)
    return loss / len(anchors)


@kernel
def add_penalties(maps: Any, gradient: Any, n_labels: int, global_penalty: float, local_penalty: float) -> float:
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


@kernel
def mark_touched(anchors: Any, target_lists: Any, target_list_of: Any, imposters: Any, marks: Any) -> None:
    for anchor in anchors:
        marks[anchor] = True
        for pair in range(target_lists.shape[1]):
            marks[target_lists[target_list_of[anchor], pair]] = True
        for pair in range(imposters.shape[1]):
            marks[imposters[anchor, pair]] = True
