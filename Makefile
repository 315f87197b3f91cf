PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: run test lint setup

run: setup
	$(BIN)/grainbench run --config config/quick.yaml --cores $(CORES)

# Four workers keep two cores busy while two wait for Slurm.
test: .venv/test-ready
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/test-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/snakefmt --check Snakefile workflow

setup: .venv/ready

.venv/ready: pyproject.toml requirements/base.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements/base.txt -e .
	touch $@

.venv/test-ready: .venv/ready requirements/test.txt
	$(BIN)/python -m pip install --quiet -r requirements/base.txt -r requirements/test.txt
	touch $@
