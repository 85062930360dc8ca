# The study that `snakemake --cores N` or `lsmm run --cores N` runs. Its results go to results/<study>/.
# The manual's workflow page (docs/workflow.md in the repository) lists every key.
study: default

# digits needs no download. The paper's sets are emotions, birds, medical, enron,
# image, scene, slashdot, arts and education. bibtex, delicious and goemotions are named too.
datasets:
  - digits
  # - {name: My articles, path: articles.csv, tags: topics, text: abstract}

methods:
  - BR-KNN
  - BR-KNN-LSMM-SE
  - BR-KNN-LSMM-CL
  - ML-KNN
  - ML-KNN-LSMM-SE
  - ML-KNN-LSMM-CL
  # - {name: Forest, classifier: sklearn.ensemble.RandomForestClassifier, settings: {min_samples_leaf: [1, 3]}}

# A list is searched on the hold-out, and a single value is fixed.
# Whatever is left out follows the paper's grid.
settings:
  LSMM-SE: {lambda1: [10, 100, 1000], lambda2: [0.01, 1]}
  LSMM-CL: {lambda1: [10, 100, 1000], lambda2: [0.01, 1]}

holdout: 0.1   # share of the rows set aside for the search
folds: 10      # cross-validation on the rest
split: random  # or stratified, or given for each data set's own `test` file
seed: 0

# Changing these refits nothing.
# metrics: [micro_f1, precision_at_3]   # reported after the paper's six
# show: [BR-KNN, BR-KNN-LSMM-SE]        # the methods in the tables and figures
# control: BR-KNN-LSMM-SE               # the method that is tested against all others

# mirror: ~/lsmm-data   # a folder that is tried before any download
