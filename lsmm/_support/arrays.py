"""Names for the arrays that pass between modules."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

Matrix: TypeAlias = NDArray[np.float64]
# In either precision.
Floats: TypeAlias = NDArray[np.floating]
Indices: TypeAlias = NDArray[np.integer]
# Rows x labels, in 0/1.
Labels: TypeAlias = NDArray[np.int8]
Sparse: TypeAlias = sparse.csr_array | sparse.csr_matrix
# Rows x features, checked: finite, and dense or CSR.
Features: TypeAlias = NDArray[np.number] | Sparse
# What a user may hand over, before any check.
MatrixLike: TypeAlias = ArrayLike | sparse.sparray | sparse.spmatrix
Seed: TypeAlias = int | np.random.RandomState | None
