# The LSMM paper's study: its nine data sets, its methods and its grids.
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
sensitivity: [emotions, image]
