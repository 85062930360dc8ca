# The parent workflow's own keys.
tickets: ../tickets.csv
shortest_message: 50

# This section takes any key of lsmm's config.yaml.
lsmm:
  study: tickets
  datasets:
    - {name: Tickets, path: results/long_tickets.csv, tags: topics, text: message, id: ticket}
  methods: [BR-KNN, ML-KNN]
  holdout: 0
  folds: 3
