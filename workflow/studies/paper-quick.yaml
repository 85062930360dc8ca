# LSMM and the Euclidean baselines on the four quickest sets, with the full search. It shares the paper study's fits.
datasets: [emotions, birds, image, scene]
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
