"""The steps of a study, as functions that the workflow calls. Nothing here imports Snakemake."""

from lsmm._support.files import ROOT

# For the `snakefile:` of a workflow that uses this one as a module.
SNAKEFILE = str(ROOT / "Snakefile")
