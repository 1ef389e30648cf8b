PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: run test test-live lint

run: $(READY)
	$(BIN)/ctxwatchd run

test: $(READY)
	$(BIN)/pytest -n auto

test-live: $(READY)
	$(BIN)/pytest -m live

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
