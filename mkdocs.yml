site_name: lsmm
site_description: Multi-label nearest-neighbour classification with learned distances
use_directory_urls: false
strict: true
theme:
  name: readthedocs
  highlightjs: false
validation:
  anchors: warn
  omitted_files: warn
hooks: [docs/site_hooks.py]
exclude_docs: |
  *.py
  __pycache__/
nav:
  - index.md
  - Your data: [tutorial.md, data.md, encoders.md, cli.md, python.md, model-files.md]
  - Methods: [methods.md, hubness.md]
  - Studies: [studies.md, running.md, report.md]
  - Results: [results.md, hubness-results.md, performance.md]
  - Reference: [api.md, changelog.md, contributing.md]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            show_root_heading: true
            show_source: false
            show_bases: false
            inherited_members: true
            filters: ["!^_"]
            heading_level: 3
