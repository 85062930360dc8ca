$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
properties:
  study:
    type: string
    default: default
    description: The folder under results/.
  datasets:
    type: array
    minItems: 1
    default: [digit-pairs]
    items:
      type: [string, object]
      additionalProperties: false
      required: [name]
      # The readers' options are added to these.
      properties:
        name: {type: string, minLength: 1}
        path: {type: [array, string], minItems: 1, items: {type: string}}
        test: {type: [array, string], minItems: 1, items: {type: string}}
        test_label_file: {type: string}
        reduce: {type: string, enum: [auto, none, pca, svd]}
        max_components: {type: integer, minimum: 1}
        standardize: {type: [boolean, string], enum: [auto, true, false]}
        encoder: {type: string, minLength: 1}
        rich_text: {type: [boolean, string], enum: [auto, true, false]}
        tag_blank_rows: {type: boolean}
        settings: &settings_by_entry
          type: object
          additionalProperties: &settings
            type: object
            additionalProperties: {minItems: 1}
  methods:
    type: array
    minItems: 1
    default: [BR-KNN, BR-KNN-LSMM-SE, BR-KNN-LSMM-CL, ML-KNN, ML-KNN-LSMM-SE, ML-KNN-LSMM-CL]
    items:
      type: [string, object]
      additionalProperties: false
      required: [name]
      properties:
        name: {type: string, minLength: 1}
        classifier: {type: string}
        learner: {type: string}
        settings: *settings
        raw_features: {type: boolean}
  settings: {<<: *settings_by_entry, default: {}}
  sensitivity:
    type: array
    default: []
    items:
      type: [string, object]
      additionalProperties: false
      required: [method, settings]
      properties:
        method: {type: string, minLength: 1}
        settings:
          type: object
          minProperties: 1
          propertyNames: {minLength: 1}
          additionalProperties: {type: array, minItems: 2, uniqueItems: true}
        datasets: {type: array, minItems: 1, items: {type: string}}
  extends: {type: string, default: ""}

  # What is reported. These refit nothing.
  metrics: {type: array, items: {type: string, minLength: 1}, default: []}
  show: {type: array, items: {type: string}, default: []}
  control: {type: string, default: ""}

  # The protocol.
  holdout: {type: number, minimum: 0, exclusiveMaximum: 1, default: 0.1}
  folds: {type: integer, minimum: 2, default: 10}
  repeats: {type: integer, minimum: 1, default: 1}
  nested: {type: boolean, default: false}
  select_by: {type: string, minLength: 1, default: mean_rank}
  threshold: {type: [number, string], default: ""}
  split: {type: string, enum: [random, stratified, given], default: random}
  seed: {type: integer, minimum: 0, default: 0}
  neighbors: {type: integer, minimum: 1, default: 10}
  pca_variance: {type: number, exclusiveMinimum: 0, maximum: 1, default: 0.95}
  pca_rows: {type: string, enum: [training, all], default: training}
  center: {type: boolean, default: false}
  rare_labels: {type: string, enum: [keep, drop], default: keep}

  # These change no score.
  mirror: {type: string, default: ""}
  threads: {type: integer, minimum: 1, default: 1}
  folds_per_job: {type: integer, minimum: 1, default: 10}
  corpora:
    type: array
    minItems: 1
    default: [mini_newsgroups, r52, tdt2]
    items: {type: string, enum: [mini_newsgroups, r52, tdt2, reuters_transcribed]}
