# The paper's study, whose fits it shares, with ILIA, this project's own methods and five general classifiers.
# Standardized only rescales the features, which tells what learning a metric adds to that.
datasets: [emotions, birds, medical, enron, image, scene, slashdot, arts, education]
methods:
  - BR-KNN
  - ML-KNN
  - BR-KNN-LM
  - ML-KNN-LM
  - BR-KNN-LJE
  - ML-KNN-LJE
  - BR-KNN-COMMU
  - ML-KNN-COMMU
  - BR-KNN-LIMIC
  - ML-KNN-LIMIC
  - BR-KNN-ILIA
  - ML-KNN-ILIA
  - BR-KNN-LSMM-SE
  - ML-KNN-LSMM-SE
  - BR-KNN-LSMM-CL
  - ML-KNN-LSMM-CL
  - BR-KNN-LSMM-SE-N
  - BR-KNN-LSMM-CL-N
  - LIFT
  - RELIAB
  - WRAP
  - HOMI
  - BR-KNN-Standardized
  - ML-KNN-Standardized
  - SoftKNN
  - VoteLSMM
  - AutoLSMM
  - Kernel-ridge
  - Logistic
  - Extra-trees
  - Classifier-chain
  - Label-powerset
sensitivity: [emotions, image]
