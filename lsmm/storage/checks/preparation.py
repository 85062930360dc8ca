"""Checks of FeaturePreparation, and of the scalings and scaled rows that other classes hold."""

from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from lsmm.storage.shapes import Sizes, count, fitted_width, number, require

if TYPE_CHECKING:
    from lsmm.preparation.features import FeaturePreparation
    from lsmm.preparation.rows import Rows
    from lsmm.preparation.scaling import Scaling
    from lsmm.preparation.terms import Terms

_LARGEST, TINY = float(np.finfo(float).max), float(np.finfo(float).tiny)


def flag(name: str, value: object) -> None:
    require(isinstance(value, bool | np.bool_), f"{name} is neither true nor false")


def check_scaling(scaling: "Scaling", sizes: Sizes | None = None) -> None:
    """`sizes` may fix the number of `features`."""
    from lsmm.preparation.scaling import KINDS

    sizes = Sizes() if sizes is None else sizes
    require(scaling.kind in KINDS, f"{scaling.kind!r} is no scaling")
    flag("unit_length", scaling.unit_length)
    flag("sparse", scaling.sparse)
    sizes.floats("the scaling's mean", scaling.mean, "features")
    sizes.floats("the scaling's weights", scaling.weights, "features", 0, _LARGEST)
    number("farthest", scaling.farthest, 1)
    number("shortest", scaling.shortest, 0, 1)
    require((scaling.kind == "rank") == (scaling.quantiles is not None), "only ranks have quantiles")
    if scaling.quantiles is not None:
        sizes.floats("quantiles", scaling.quantiles, "features quantiles")
        require(sizes["quantiles"] and not scaling.sparse, "ranks need quantiles and dense rows")


def check_rows(rows: "Rows", sizes: Sizes | None = None) -> None:
    """`sizes` may fix the numbers of `rows` and `features`."""
    sizes = Sizes() if sizes is None else sizes
    sizes.features("the scaled rows", rows.values, "rows features")
    if sparse.issparse(rows.values):
        require(isinstance(rows.values, sparse.csr_array) and rows.values.dtype == float, "the rows are not float64")
        sizes.floats("the rows' shift", rows.shift, "rows")
        sizes.floats("the rows' centre", rows.centre, "features")
    else:
        require(rows.shift is None and rows.centre is None, "dense rows have a centre")


def _check_terms(terms: "Terms") -> None:
    from lsmm.preparation.terms import RULES

    # A pattern of the file's own could take any time to match.
    require((terms.kind, terms.token_pattern, terms.ngram_range) in RULES, "its terms follow no known rule")
    words = terms.vocabulary
    is_text = isinstance(words, list) and all(isinstance(each, str) for each in [terms.column, *words])
    require(is_text and 0 < len(words) == len(set(words)), "a vocabulary is not a list of different terms")


def _check_preparation(model: "FeaturePreparation") -> None:
    from lsmm.preparation.terms import Terms

    if (width := fitted_width(model)) is None:
        return
    model._check_settings()
    require(isinstance(model.terms_, list) and all(type(each) is Terms for each in model.terms_), "terms_ is no list")
    sizes = Sizes(features=width, outputs=count("n_features_out_", model.n_features_out_))
    sizes.floats("fill_", model.fill_, "features", -_LARGEST, _LARGEST)
    n_counted = width + sum(len(terms.vocabulary) for terms in model.terms_)
    sizes.indices("columns_", model.columns_, "kept", n_counted)
    require((np.diff(model.columns_) > 0).all(), "columns_ is out of order")
    sizes.indices("text_of_column_", model.text_of_column_, "kept", n_counted, least=-1)
    sizes.floats("idf_", model.idf_, "kept", 1)
    sizes.floats("scale_", model.scale_, "kept", TINY, _LARGEST)
    sizes.floats("offset_", model.offset_, "outputs", -_LARGEST, _LARGEST)
    number("variance_kept_", model.variance_kept_, 0, 1)
    flag("stays_sparse_", model.stays_sparse_)
    if model.reduction_ == "none":
        require(sizes["kept"] == sizes["outputs"], "n_features_out_ does not match columns_")
        sizes.floats("directions_", model.directions_, "kept 0")
    else:
        require(model.reduction_ in ("pca", "svd") and not model.stays_sparse_, "reduction_ is no reduction")
        sizes.floats("directions_", model.directions_, "kept outputs")


CHECKS = {"FeaturePreparation": _check_preparation, "Terms": _check_terms, "Scaling": check_scaling, "Rows": check_rows}
