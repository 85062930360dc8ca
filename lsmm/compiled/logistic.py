"""The pass over the rows that a line search of logistic regressions makes, for one vector of labels at a time."""

from typing import Any

from numpy.typing import NDArray

from lsmm.compiled.cache import helper, kernel
from lsmm.compiled.lanes import WIDTH, load, maximum, minimum, multiply_add, splat, store

_FLATTEST_LOGIT = 30.0
_SQUARINGS = 6


@helper
def _sigmoid(like: NDArray, logits: Any) -> Any:
    """exp(x) is exp(x / 64) squared six times, and Taylor's series serves for so small an argument."""
    one = splat(like, 1.0)
    clipped = minimum(maximum(logits, splat(like, -_FLATTEST_LOGIT)), splat(like, _FLATTEST_LOGIT))
    small = clipped * splat(like, -(0.5**_SQUARINGS))
    power = one
    for order in range(6, 0, -1):
        power = multiply_add(small * splat(like, 1 / order), power, one)
    for _ in range(_SQUARINGS):
        power = power * power
    return one / (one + power)


@kernel
def move_logits(
    logits: NDArray, moves: NDArray, steps: NDArray, known: NDArray, truth: NDArray, errors: NDArray, along: NDArray
) -> None:
    """Add steps x moves to the logits, and set the `errors` of their probabilities. All are WIDTH wide.

    The three rows of `along` get the loss's slope along the moves, its curvature, and the largest move.
    """
    zero = splat(logits, 0.0)
    step = load(steps, 0)
    slope = curvature = largest = zero
    for start in range(0, logits.size, WIDTH):
        move = load(moves, start)
        moved = multiply_add(step, move, load(logits, start))
        expected = load(known, start) * _sigmoid(logits, moved)
        error = expected - load(truth, start)
        store(logits, start, moved)
        store(errors, start, error)
        slope = multiply_add(move, error, slope)
        curvature = multiply_add(move * move, expected - expected * expected, curvature)
        largest = maximum(maximum(move, zero - move), largest)
    store(along, 0, slope)
    store(along, WIDTH, curvature)
    store(along, 2 * WIDTH, largest)
