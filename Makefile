# `make run` and `make test` first install what they need into .venv, from requirements.lock.
CORES ?= all
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
ENCODERS := $(VENV)/encoders
PACKAGES := import sysconfig; print(sysconfig.get_path("purelib"))
SUPPORTED := import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))
PYTHON ?= $(shell for each in python3 python3.13 python3.12 python3.11; do \
	$$each -c '$(SUPPORTED)' 2>/dev/null && echo $$each && break; done)

.PHONY: run test test-encoders docs wheel paper-quick reference benchmarks install install-encoders lock

run: $(INSTALLED)
	$(BIN)/lsmm run --cores $(CORES) $(ARGS)

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakemake --lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# It needs the network, for all-MiniLM-L6-v2.
test-encoders: install-encoders
	$(ENCODERS)/bin/python -m pytest -m encoders $$(grep -rl --include='test_*.py' encoder tests)

paper-quick: $(INSTALLED)
	$(BIN)/lsmm run --cores $(CORES) paper-quick
	@cat results/paper-quick/tables/reproduction.md

# For maintainers: replaces the stored results, and the manual's page of them, with this checkout's own run.
reference: $(INSTALLED)
	$(BIN)/snakemake --cores $(CORES) paper-extended paper-seeds paper-authors-grid many-labels hubness
	mkdir -p $(addprefix results/reference/,figures authors-grid seed-1 seed-2 many-labels hubness/measured hubness/plain hubness/centered)
	cp results/paper-extended/*.csv results/paper-extended/provenance.json results/reference/
	for study in authors-grid seed-1 seed-2; do \
		cp results/paper-$$study/*.csv results/paper-$$study/provenance.json results/reference/$$study/; done
	cp results/paper-seeds/claims.csv results/reference/seed_claims.csv
	cp results/many-labels/*.csv results/many-labels/provenance.json results/reference/many-labels/
	cp results/hubness/measured/*.csv results/reference/hubness/measured/
	for half in plain centered; do \
		cp $(addprefix results/hubness-$$half/,scores.csv all_metrics.csv fits.csv search.csv provenance.json) \
			results/reference/hubness/$$half/; done
	rm -rf results/upper-bound
	$(BIN)/python -m benchmarks upper_bound departures complexity
	cp results/upper-bound/upper_bound.csv results/departures/departures.csv results/complexity/complexity.csv results/reference/
	$(BIN)/snakemake --cores $(CORES) reference
	cd results/reference-report && cp results.md hubness-results.md ../../docs/ \
		&& cp headline/headline.png ../reference/figures/

docs: $(INSTALLED)
	$(BIN)/python -m pip install --quiet --no-build-isolation --constraint requirements.lock --editable '.[docs]'
	$(BIN)/mkdocs build

wheel: $(INSTALLED)
	$(BIN)/python -m pip wheel --quiet --no-deps --no-build-isolation --wheel-dir dist .

benchmarks: $(INSTALLED)
	$(BIN)/python -m pip install --quiet --no-build-isolation --constraint requirements.lock --editable '.[benchmarks]'
	$(BIN)/python -m benchmarks

install: $(INSTALLED)
install-encoders: $(ENCODERS)/.installed

$(INSTALLED): requirements.lock pyproject.toml
	@"$(or $(PYTHON),python3)" -c '$(SUPPORTED)' 2>/dev/null || { \
		echo "lsmm's lock is for Python 3.11 to 3.13, and $(or $(PYTHON),python3) is not one of them."; \
		echo "Name one, as in: make run PYTHON=/path/to/python3.13"; \
		echo "Or let micromamba bring one: micromamba create -f environment.yml"; exit 1; } >&2
	@"$(PYTHON)" -m venv $(VENV) || { echo "Python cannot make an environment. On Debian or Ubuntu: apt install python3-venv" >&2; exit 1; }
	$(BIN)/python -m pip install --quiet --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	@touch $@

# A second environment on top of the first, which stays free of PyTorch. pip prefers the CPU build if it is offered one.
$(ENCODERS)/.installed: $(INSTALLED)
	$(BIN)/python -m venv --without-pip $(ENCODERS)
	echo "import site; site.addsitedir('$$($(BIN)/python -c '$(PACKAGES)')')" \
		> "$$($(ENCODERS)/bin/python -c '$(PACKAGES)')/first.pth"
	$(ENCODERS)/bin/python -m pip install --quiet --no-compile --constraint requirements.lock \
		torch==2.13.0 sentence-transformers==6.3.0 transformers==5.27.1 huggingface-hub==2.8.0
	@touch $@

# After a change of dependencies. It needs uv.
lock:
	uv pip compile --universal --python-version 3.11 --extra dev --no-header --no-annotate pyproject.toml -o requirements.lock

# Needs root: it installs SLURM, and runs one node of it for a few minutes. See docs/running.md.
.PHONY: slurm-check
slurm-check: $(INSTALLED)
	$(BIN)/python tests/slurm/check.py
