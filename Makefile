PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint generated check-install

demo: .venv/installed
	$(BIN)/utilmine itemsets examples/shop.csv --name name --min-length 2 --top 5
	$(BIN)/utilmine sequences examples/shop.csv --name name --step 1d --include "Pour-over kit" \
		--no-repeats --max-length 3 --top 5

test: .venv/installed
	$(BIN)/pytest -q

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
