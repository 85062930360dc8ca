# Hundreds of labels, on Mulan's own splits. The other peers would take hours on delicious' 983 labels.
datasets:
  - bibtex
  # Logistic keeps its default here, since a search of its five values would take most of the study's time.
  - {name: delicious, settings: {Logistic: {C: 10}}}
split: given
methods:
  - Euclidean
  # The plain baseline for words: the same votes on idf-weighted rows of unit length, which learns from no label.
  - {name: Tf-idf, learner: sklearn.feature_extraction.text.TfidfTransformer}
  - BR-KNN-VoteLSMM
  - SoftKNN-VoteLSMM
  - AutoLSMM
  - Kernel-ridge
  - Logistic
metrics: [precision_at_1, precision_at_3, precision_at_5, ndcg_at_3, ndcg_at_5, micro_f1]
control: SoftKNN-VoteLSMM
