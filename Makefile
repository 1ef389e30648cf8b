PYTHON ?= python3
BIN := .venv/bin
RUNNABLE := .venv/.runnable
READY := .venv/.ready

.PHONY: run test test-as-macos test-floors test-systemd test-live test-tools lint

run: $(RUNNABLE)
	$(BIN)/ctxwatchd run

test: $(READY)
	$(BIN)/pytest -n auto

test-as-macos: $(READY)
	PYTHONPATH=$(CURDIR)/tests/support/as_macos $(BIN)/pytest -n auto

# Two tests are left out, which compare generated text that an older msgspec indents differently.
test-floors: $(READY)
	$(PYTHON) -m venv --clear .cache/floors
	$(BIN)/python tools/floors.py >.cache/floors/pins.txt
	.cache/floors/bin/pip install --quiet --constraint .cache/floors/pins.txt --editable '.[dev]'
	.cache/floors/bin/pytest -n auto -k 'not published_schema and not no_stored_shape'

test-systemd: $(READY)
	$(BIN)/pytest -m systemd

test-live: $(READY)
	$(BIN)/pytest -m live

test-tools: $(READY) .cache/tools/.ready
	$(BIN)/pytest -n auto -m tools

.cache/tools/.ready: tests/project/install-tools
	PYTHON=$(PYTHON) $<
	touch $@

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(RUNNABLE): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

$(READY): $(RUNNABLE)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
