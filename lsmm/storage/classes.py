"""The only classes that a model file can hold.

Files hold the names on the left, so those never change; the import paths may. A class can be listed if its
attributes are its whole state, and are plain data, arrays or other listed classes.
"""

from lsmm._support.entries import resolve

CLASSES = {
    "NamedModel": "lsmm.model.named_model.NamedModel",
    "CrossValidation": "lsmm.model.named_model.CrossValidation",
    "FeaturePreparation": "lsmm.preparation.features.FeaturePreparation",
    "UnitCentering": "lsmm.hubness.centering.UnitCentering",
    "LSMM": "lsmm.learners.lsmm.estimator.LSMM",
    "VoteLSMM": "lsmm.learners.vote.estimator.VoteLSMM",
    "VoteLSMM.RowScaling": "lsmm.learners.vote.rows.RowScaling",
    "VoteLSMM.Maps": "lsmm.learners.vote.training.Maps",
    "VoteLSMM.Blend": "lsmm.neighbors.blend.Blend",
    "SoftKNN": "lsmm.classifiers.softknn.SoftKNN",
    "BRKNN": "lsmm.classifiers.brknn.BRKNN",
    "MLKNN": "lsmm.classifiers.mlknn.MLKNN",
    "AutoLSMM": "lsmm.auto.estimator.AutoLSMM",
    "LM": "lsmm.methods.lm.LM",
    "LJE": "lsmm.methods.lje.LJE",
    "COMMU": "lsmm.methods.commu.COMMU",
    "LIMIC": "lsmm.methods.limic.LIMIC",
    "ILIA": "lsmm.methods.ilia.ILIA",
    "LIFT": "lsmm.methods.lift.LIFT",
    "RELIAB": "lsmm.methods.reliab.RELIAB",
    "WRAP": "lsmm.methods.wrap.WRAP",
    "HOMI": "lsmm.methods.homi.HOMI",
    "Terms": "lsmm.preparation.terms.Terms",
    "Scaling": "lsmm.preparation.scaling.Scaling",
    "Rows": "lsmm.preparation.rows.Rows",
    "AutoLSMM.Voters": "lsmm.auto.voters.Voters",
    "AutoLSMM.Regression": "lsmm.auto.voters.Regression",
    "AutoLSMM.Metric": "lsmm.auto.metric.LearnedMetric",
    "AutoLSMM.VoteRule": "lsmm.auto.vote.VoteRule",
    "AutoLSMM.Calibration": "lsmm.auto.calibration.Calibration",
    "AutoLSMM.Stretches": "lsmm.auto.calibration.Stretches",
    "sklearn.Pipeline": "sklearn.pipeline.Pipeline",
    "sklearn.FrozenEstimator": "sklearn.frozen.FrozenEstimator",
    "sklearn.StandardScaler": "sklearn.preprocessing.StandardScaler",
    "sklearn.MinMaxScaler": "sklearn.preprocessing.MinMaxScaler",
    "sklearn.MaxAbsScaler": "sklearn.preprocessing.MaxAbsScaler",
    "sklearn.RobustScaler": "sklearn.preprocessing.RobustScaler",
    "sklearn.Normalizer": "sklearn.preprocessing.Normalizer",
    "sklearn.SimpleImputer": "sklearn.impute.SimpleImputer",
    "sklearn.MissingIndicator": "sklearn.impute.MissingIndicator",
    "sklearn.PCA": "sklearn.decomposition.PCA",
    "sklearn.TruncatedSVD": "sklearn.decomposition.TruncatedSVD",
}


def stored_name(kind: type) -> str | None:
    """None for a class that is not listed. A subclass is not: it would come back as its parent."""
    namesakes = (name for name, path in CLASSES.items() if path.endswith(f".{kind.__name__}"))
    return next((name for name in namesakes if resolve(CLASSES[name]) is kind), None)
