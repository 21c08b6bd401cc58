# `make run` and `make test` each create .venv and install seqdeck into it when they need to.
PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

SIMULATOR ?= ../shared/tools/simulated-gpu/run
SIMULATED := $(SIMULATOR) $(BIN)/python -m pytest -q -n auto --maxprocesses 4 -p tests.support.simulation -m gpu

.PHONY: run test test-slow test-corpora test-models test-simulated gpu-report lint screenshots

run: .venv/installed
	@$(BIN)/seqdeck

test: .venv/installed-dev
	$(PYTEST) -m 'not corpora and not models and not slow'

# Kills, lost terminals, several processes, and the manual's commands.
test-slow: .venv/installed-dev
	$(PYTEST) -m 'slow and not corpora and not models' --dist load

# These read the real corpora from SEQDECK_DATA, and download nothing.
test-corpora: .venv/installed-dev
	$(PYTEST) -m corpora

# Every architecture against transformers, and a few real models, which are downloaded from the Hugging Face hub.
test-models: .venv/installed-dev
	$(PYTEST) -m models

# The GPU tests over stand-in CUDA libraries: all as an H100, and those that depend on the precision as a T4 too.
test-simulated: .venv/installed-dev
ifeq ($(wildcard $(SIMULATOR)),)
	@echo "Skipped the tests on the simulated GPU: there is no $(SIMULATOR)."
else
	SIM_CC=90 $(SIMULATED)
	SIM_CC=75 $(SIMULATED) tests/engine/training/test_on_gpu.py -k 'not each_preset'
endif

# On a real GPU, within ten minutes. It writes its table into docs/gpu.md.
gpu-report: .venv/installed-dev
	$(BIN)/pip install ctranslate2
	$(BIN)/python -m tests.tools.gpu_report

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
