"""The steps of a study, as functions that the workflow calls. Nothing here imports Snakemake."""
