# The study that `snakemake --cores N` or `lsmm run --cores N` runs. Its results go to results/<study>/.
# The manual's page on studies lists every key.
study: default

# digit-pairs and digits need no download. The LSMM paper's data sets are emotions, birds, medical, enron,
# image, scene, slashdot, arts and education. You can also name bibtex, delicious and goemotions.
datasets:
  - digit-pairs   # two handwritten digits laid over each other, and the task is to name both
  # - {name: My articles, path: articles.csv, tags: topics, text: abstract}

# BR-KNN and ML-KNN use the Euclidean distance. BR-KNN-LSMM-SE is BR-KNN under the distance that LSMM-SE learns.
methods:
  - BR-KNN
  - BR-KNN-LSMM-SE
  - BR-KNN-LSMM-CL
  - ML-KNN
  - ML-KNN-LSMM-SE
  - ML-KNN-LSMM-CL
  # - {name: Forest, classifier: sklearn.ensemble.RandomForestClassifier, settings: {min_samples_leaf: [1, 3]}}

# Hyperparameters. The best value of a list is chosen on the hold-out rows, and a single value is fixed.
# One that is left out keeps the paper's grid or value, or else the estimator's default.
settings:
  LSMM-SE: {lambda1: [10, 100, 1000], lambda2: [0.01, 1]}
  LSMM-CL: {lambda1: [10, 100, 1000], lambda2: [0.01, 1]}

holdout: 0.1   # the fraction of the rows that is held out to choose the settings
folds: 10      # the number of cross-validation folds on the remaining rows
split: random  # random, stratified, or given (which tests on each data set's own `test` file)
seed: 0
# select_by: average_precision   # the metric by which the settings are chosen, in place of the mean rank over six
# threshold: micro_f1             # a rule that decides the labels, in place of each classifier's own

# Changing these keys refits nothing.
# metrics: [micro_f1, precision_at_3]   # metrics to report after the paper's six
# show: [BR-KNN, BR-KNN-LSMM-SE]        # the methods in the tables and figures
# control: BR-KNN-LSMM-SE               # the method that is tested against all others

# mirror: ~/lsmm-data   # a folder that is tried before any download
