"""The paper written out in plain loops, to hold the fast code against."""

import numpy as np


def random_problem(seed, n=60, d=5, q=3):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(n, d))
    signal = X @ generator.normal(size=(d, q)) / np.sqrt(d) + 0.3 * generator.normal(size=(n, q))
    return X, (signal > 0.4).astype(int)


def by_distance(distances, left_out=None):
    return [j for j in sorted(range(len(distances)), key=lambda j: (distances[j], j)) if j != left_out]


def neighbors(X, queries, k):
    rows = X if queries is None else queries
    return np.array(
        [by_distance(((X - x) ** 2).sum(axis=1), i if queries is None else None)[:k] for i, x in enumerate(rows)]
    )


def pairs(X, Y, n_targets=20, n_imposters=20):
    """For each label, its (anchor, partner, sign) triples."""
    found = [[] for _ in Y.T]
    for i in range(len(X)):
        order = by_distance(((X - X[i]) ** 2).sum(axis=1), i)
        for label, y in enumerate(Y.T):
            if min(y.sum(), len(y) - y.sum()) >= 2:
                found[label] += [(i, j, 1) for j in order if y[j] == y[i]][:n_targets]
                found[label] += [(i, j, -1) for j in order if y[j] != y[i]][:n_imposters]
    return found


def smooth_hinge(x):
    return 0 if x > 1 else (x - 1) ** 2 / 2 if x >= 0 else 0.5 - x


def objective(X, triples, parts, global_map, local_maps, lambda1, lambda2, gamma=2, alpha=0.4):
    q, n_parts = local_maps.shape[:2]
    value = lambda1 / (n_parts * q) * (local_maps**2).sum() + lambda2 * (global_map**2).sum()
    for label in range(q):
        sizes = np.bincount(parts[:, label])
        for i, j, sign in triples[label]:
            distance = (((X[i] - X[j]) @ (global_map + local_maps[label, parts[i, label]])) ** 2).sum()
            value += smooth_hinge(sign * (gamma - alpha * distance)) / sizes[parts[i, label]] / q
    return value


def learned_distances(metric, X, x, label):
    maps = metric.global_map_ + metric.local_maps_[label]
    return np.array(
        [(((x - row) @ maps[part]) ** 2).sum() for row, part in zip(X, metric.parts_[:, label], strict=True)]
    )


def brknn(distances_to, Y, queries, k):
    scores = np.empty((len(queries), Y.shape[1]))
    for i, label in np.ndindex(scores.shape):
        distances = distances_to(queries[i], label)
        nearest = by_distance(distances)[:k]
        weights = 1 - distances[nearest] / distances[nearest].sum()
        scores[i, label] = weights @ Y[nearest, label] / weights.sum()
    return scores


def mlknn(distances_to, X, Y, queries, k, s=1):
    scores = np.empty((len(queries), Y.shape[1]))
    for label, y in enumerate(Y.T):
        seen = np.array([y[by_distance(distances_to(x, label), i)[:k]].sum() for i, x in enumerate(X)])
        for i, x in enumerate(queries):
            count = y[by_distance(distances_to(x, label))[:k]].sum()
            no, yes = (
                (s + (y == c).sum())
                / (2 * s + len(y))
                * (s + (seen[y == c] == count).sum())
                / (s * (k + 1) + (y == c).sum())
                for c in (0, 1)
            )
            scores[i, label] = yes / (yes + no)
    return scores
