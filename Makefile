PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo quick test lint generated check-install

demo: .venv/installed
	$(BIN)/utilmine bundles examples/shop.csv
	$(BIN)/utilmine rules examples/shop.csv --top 5
	$(BIN)/utilmine follow-ups examples/shop.csv

quick: .venv/installed
	$(BIN)/pytest -q --quick

test: .venv/installed
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

generated: .venv/installed
	$(BIN)/python scripts/generate.py

check-install:
	PYTHON=$(PYTHON) .ci/check-install

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
