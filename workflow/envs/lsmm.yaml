# The jobs' environment under `--software-deployment-method conda`. Snakemake appends its own search path to a
# script's, so lsmm and Snakemake come from the installation that planned the work, and are not listed.
channels:
  - conda-forge
dependencies:
  - python==3.12.*
  # These can change a score. Snakemake redoes the work when this file changes.
  - numba==0.68.0
  - numpy==2.5.4
  - pandas==3.0.6
  - scikit-learn==1.9.1
  - scipy==1.18.1

  - cloudpickle>=3
  - jinja2>=3.1
  - joblib>=1.3
  - jsonschema>=4.18
  - matplotlib-base>=3.8
  - openpyxl>=3.1
  - psutil>=5.9
  - pyarrow>=16
  - pygments>=2.17
  - pyyaml>=6
  - requests>=2.33
  - snowballstemmer>=2.2
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - urllib3>=1.26
  - pip
  - pip:
      - chardet>=7.8
      - iterative-stratification>=0.1.9
      - scikit-multilearn==0.2.0
