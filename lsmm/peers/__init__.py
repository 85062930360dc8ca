"""General multi-label classifiers that AutoLSMM is measured against, with the same choice of scalings."""
