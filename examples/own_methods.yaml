# A study with methods of your own. Run it from the top of the checkout:
#   snakemake --cores 2 --configfile examples/own_methods.yaml
study: own-methods
datasets:
  - {name: Tickets & réponses, path: examples/tickets.csv, tags: topics, text: message, id: ticket}
methods:
  - BR-KNN
  - BR-KNN-LSMM-CL
  - ML-KNN-LSMM-CL
  - {name: Ridge <mine>, classifier: examples.my_methods.LabelRidge, settings: {alpha: [1e-1, 10]}}
  - {name: Feature_weights, learner: examples.my_methods.FeatureWeights, settings: {power: 0.5}}
  # A learner with one metric per label, and its ablation (the name ends in -N):
  # - {name: Label_weights, learner: examples.my_methods.LabelWeights}
  # - {name: Label_weights-N, learner: examples.my_methods.LabelWeights, settings: {per_label: false}}
settings:
  LSMM-CL: {lambda1: [1, 100], lambda2: 0.01}
folds: 3
