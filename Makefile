PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt

# Tests and the demo start `recsys` and `dagster` by name.
export PATH := $(BIN):$(PATH)
# Modules are compiled as they are first used. Doing so at every start would double the tests' time.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint format constraints

demo: $(VENV)/.runtime  ## Simulate a service, run it and report
	$(BIN)/recsys demo

# Three workers keep two cores busy while a test waits. By default the longest tests would start last.
test: lint  ## The linter, the type checker and the tests
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

format: $(VENV)/.dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

constraints: $(VENV)/.dev  ## Pin what is installed; PyPI has no builds with a local suffix such as +cpu
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+.*//' > constraints.txt

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	@echo "Installing into $(VENV), which takes a few minutes the first time."
	$(INSTALL) --editable .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	@echo "Installing into $(VENV), which takes a few minutes the first time."
	$(INSTALL) --editable '.[dev]'
	touch $@ $(VENV)/.runtime
