# The LSMM paper's study: its nine data sets and its grids.
datasets: [emotions, birds, medical, enron, image, scene, slashdot, arts, education]
methods:
  - BR-KNN
  - BR-KNN-LSMM-SE
  - BR-KNN-LSMM-CL
  - BR-KNN-LSMM-SE-N
  - BR-KNN-LSMM-CL-N
  - ML-KNN
  - ML-KNN-LSMM-SE
  - ML-KNN-LSMM-CL
sensitivity: [emotions, image]
