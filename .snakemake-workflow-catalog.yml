# Read by the Snakemake workflow catalogue, which shows config/README.md beside it.
usage:
  mandatory-flags:
    desc: >-
      The Snakefile imports the Python package lsmm. Install it beside Snakemake first, at the version that you
      deploy, with `pip install .` in a clone.
    flags: ""
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
