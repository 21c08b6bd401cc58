# `make run` and `make test` each create .venv and install seqdeck into it when they need to.
PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

.PHONY: run test test-corpora lint screenshots

run: .venv/installed
	@$(BIN)/seqdeck

test: .venv/installed-dev
	$(PYTEST) -m 'not corpora'

# These read the real corpora from SEQDECK_DATA, and download nothing.
test-corpora: .venv/installed-dev
	$(PYTEST) -m corpora

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

screenshots: .venv/installed-dev
	$(BIN)/python -m tests.tools.screenshots

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -e .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -e '.[dev]'
	@touch $@ .venv/installed
