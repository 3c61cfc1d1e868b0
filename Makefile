PYTHON ?= python3
PYTHON_VERSION := $(shell cat .python-version)
# For the benchmarks' rapidstats alone.
RIVAL_PYTHON_VERSION := $(shell cat benchmarks/.python-version)
RIVAL_PYTHON ?= python$(RIVAL_PYTHON_VERSION)
CORES ?= 4
BIN := .venv/bin
PIP := -m pip install --quiet --disable-pip-version-check
INSTALL := $(PIP) --constraint requirements.lock --editable
LOCK := uv pip compile --quiet --upgrade --universal --no-annotate --custom-compile-command "make lock"
# An editable install is not compiled, which costs each start where Python may not write bytecode.
COMPILE := $(BIN)/python -m compileall -q workflow/scoresheet

.PHONY: report test lint test-cluster test-lowest bench bench-cluster reference lock

report: .venv/has-base
	$(BIN)/snakemake --cores $(CORES)

test: .venv/has-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

lint: .venv/has-lint .ci/eslint/node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint
	$(BIN)/mypy
	.ci/eslint/node_modules/.bin/eslint --config .ci/eslint/config.js --max-warnings 0 workflow

test-cluster: .venv-slurm/ready
	tests/cluster/isolated .venv-slurm/bin/pytest -m cluster tests/cluster $(ARGS)

# This and `lock` need uv.
test-lowest:
	uv venv --quiet --clear --seed --python $(PYTHON_VERSION) .venv-lowest
	uv pip install --quiet --python .venv-lowest --resolution lowest-direct --editable .
	uv pip install --quiet --python .venv-lowest --editable ".[test]"
	.venv-lowest/bin/pytest --numprocesses auto --maxprocesses 4

bench: .venv/has-bench .venv-rapidstats/ready
	$(COMPILE)
	$(BIN)/python benchmarks/run.py $(ARGS)

bench-cluster: .venv-slurm/ready
	tests/cluster/isolated .venv-slurm/bin/pytest -qs -o python_functions=bench_* benchmarks/on_slurm.py

reference: .venv/has-base
	$(BIN)/python workflow/scripts/config_reference.py

lock:
	$(LOCK) --python-version $(PYTHON_VERSION) --all-extras -o requirements.lock pyproject.toml
	$(LOCK) --python-version $(RIVAL_PYTHON_VERSION) -o benchmarks/requirements.lock benchmarks/requirements.in

# An environment is made afresh when the project moves to another Python.
.venv/pyvenv.cfg .venv-slurm/pyvenv.cfg: .python-version
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < tuple(map(int, "$(PYTHON_VERSION)".split("."))))' || { \
		echo "Scoresheet needs Python $(PYTHON_VERSION) or newer, and $(PYTHON) is not that."; \
		echo "Install it, then run: make $(MAKECMDGOALS) PYTHON=python$(PYTHON_VERSION)"; exit 1; } >&2
	$(PYTHON) -m venv --clear $(@D)

.venv/has-base: .venv/pyvenv.cfg pyproject.toml requirements.lock
	$(BIN)/python $(INSTALL) .
	$(COMPILE)
	touch $@

.venv/has-%: .venv/has-base
	$(BIN)/python $(INSTALL) ".[$*]"
	touch $@

# The Slurm plugin slows every start of Snakemake, so it gets an environment of its own.
.venv-slurm/ready: .venv-slurm/pyvenv.cfg pyproject.toml requirements.lock
	.venv-slurm/bin/python $(INSTALL) ".[slurm,test]"
	touch $@

# It starts in benchmarks/, so that pyenv and the like go by that folder's .python-version.
.venv-rapidstats/ready: benchmarks/.python-version benchmarks/requirements.lock
	@cd benchmarks && $(RIVAL_PYTHON) -m venv --clear ../.venv-rapidstats || { \
		echo "The benchmarks also need Python $(RIVAL_PYTHON_VERSION), to run rapidstats."; \
		echo "Install it as $(RIVAL_PYTHON), or give its path as RIVAL_PYTHON."; exit 1; } >&2
	.venv-rapidstats/bin/python $(PIP) --requirement benchmarks/requirements.lock
	touch $@

.ci/eslint/node_modules: .ci/eslint/package-lock.json
	npm ci --prefix .ci/eslint --engine-strict --ignore-scripts --no-audit --no-fund
	touch $@
