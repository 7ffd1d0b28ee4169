# Each target makes its own environment in .venv, with the versions in requirements.txt.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint requirements.txt

.PHONY: demo test lint pytest install

demo: install
	$(BIN)/fastspeech-spe demo --out demo

test: lint pytest

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The tests' models are too small to share among threads, so each core gets a process.
pytest: .venv/.test
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

install: .venv/.install

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.install: pyproject.toml requirements.txt | $(BIN)/python
	$(PIP) --editable .
	touch $@

.venv/.test: pyproject.toml requirements.txt | $(BIN)/python
	$(PIP) --editable ".[test]"
	touch $@ .venv/.install
