# LSMM on the grid that the authors' code searches, on the paper study's folds. That code averages its loss over a row's
# 40 pairs where the paper's equations sum it, so each of its lambdas counts 40 times as much.
datasets: [emotions, birds, medical, enron, image, scene, slashdot, arts, education]
methods: [BR-KNN, ML-KNN, BR-KNN-LSMM-SE, ML-KNN-LSMM-SE, BR-KNN-LSMM-CL, ML-KNN-LSMM-CL, BR-KNN-LSMM-SE-N, BR-KNN-LSMM-CL-N]
settings:
  LSMM-SE: &both
    lambda1: &lambda1 [4, 40, 400, 4000, 40000]
    lambda2: [0.04, 0.4, 4, 40, 400]
  LSMM-CL: *both
  LSMM-SE-N: {lambda1: *lambda1}
  LSMM-CL-N: {lambda1: *lambda1}
