# micromamba create -f environment.yml && micromamba activate lsmm
name: lsmm
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - matplotlib-base>=3.8
  - numba>=0.61,<0.69
  - numpy>=2.0
  - pandas>=2.2
  - scikit-learn>=1.6
  - scipy>=1.13
  - pip
  - pip:
      - snakemake>=9.27
      - scikit-multilearn==0.2.0
      # This checkout, with the rest of what pyproject.toml asks for.
      - --editable .
