# The LSMM paper's study: its nine data sets, methods and grids, and this project's own methods beside them.
datasets: [emotions, birds, medical, enron, image, scene, slashdot, arts, education]
methods:
  # A metric learner's name stands for BR-KNN and ML-KNN under it.
  - Euclidean
  - LM
  - LJE
  - COMMU
  - LIMIC
  - ILIA
  - LSMM-SE
  - LSMM-CL
  - BR-KNN-LSMM-SE-N
  - BR-KNN-LSMM-CL-N
  - LIFT
  - RELIAB
  - WRAP
  - HOMI
  - SoftKNN
  - VoteLSMM
  - AutoLSMM
  - Kernel-ridge
  - Logistic
  - Extra-trees
  - Classifier-chain
  - Label-powerset
sensitivity: [emotions, image]
warm_search: false
