"""Hubs in random points, before and after centring."""

import numpy as np
import pandas as pd

from lsmm._support.arrays import Matrix
from lsmm.hubness.measures import k_occurrence, measure_hubness
from lsmm.hubness.similarities import COSINES, similarity_matrix
from lsmm.papers.hubness.settings import K

N_SAMPLES = 500
DIMENSIONS = (10, 50)
N_DRAWS = 20


def _draw(dimensions: int, draw: int) -> Matrix:
    """Uniform in the unit cube. The slides name no distribution; one with mean 0 would already be centred."""
    return np.random.default_rng([dimensions, draw]).random((N_SAMPLES, dimensions))


def draws() -> pd.DataFrame:
    """The measures of each draw."""
    records = []
    for dimensions in DIMENSIONS:
        for draw in range(N_DRAWS):
            for measure in COSINES:
                found = measure_hubness(_draw(dimensions, draw), k=K, metric=measure)
                records.append(
                    {
                        "dimensions": dimensions,
                        "draw": draw,
                        "measure": measure,
                        "skewness": found.skewness,
                        "largest_occurrence": found.k_occurrence.max(),
                        "antihubs": len(found.antihubs),
                        "centroid_correlation": found.centroid_correlation,
                    }
                )
    return pd.DataFrame(records)


def samples() -> pd.DataFrame:
    """Each sample of the first draw, with its similarity to the most and the least central one (the theory's h and l).

    That similarity is left empty for those two themselves.
    """
    frames = []
    for dimensions in DIMENSIONS:
        matrices = {measure: similarity_matrix(_draw(dimensions, 0), measure) for measure in COSINES}
        centrality = matrices["cosine"].mean(axis=1)
        pair = [centrality.argmax(), centrality.argmin()]
        for measure, S in matrices.items():
            to_pair = S[pair]
            to_pair[:, pair] = np.nan
            columns = {
                "dimensions": dimensions,
                "measure": measure,
                "occurrence": k_occurrence(S, K),
                "centroid_similarity": centrality,
                "to_most_central": to_pair[0],
                "to_least_central": to_pair[1],
            }
            frames.append(pd.DataFrame(columns))
    return pd.concat(frames)
