# All nine sets with no search and so no hold-out, and with the authors' handling of PCA and of rare labels.
datasets:
  - emotions
  - birds
  - medical
  - {name: enron, settings: {LSMM-SE: {lambda2: 0.1}, LSMM-CL: {lambda2: 0.1}}}
  - image
  - scene
  - slashdot
  - arts
  - education
settings:
  LSMM-SE: {lambda1: 10, lambda2: 0.01, max_iter: 30}
  LSMM-CL: {lambda1: 10, lambda2: 0.01, max_iter: 30}
pca_rows: all
rare_labels: drop
holdout: 0
