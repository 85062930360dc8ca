# The plain half of the hubness comparison, on the paper study's folds.
datasets: [emotions, birds, medical, enron, image, scene, slashdot, arts, education]
methods: [BR-KNN, BR-KNN-LSMM-SE, ML-KNN, ML-KNN-LSMM-SE]
