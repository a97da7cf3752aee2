# Each target first makes .venv and installs what it needs there.

PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11 python; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null \
	&& echo $$python && break; done)
BIN := .venv/bin
BUILD_INPUTS := pyproject.toml setup.py $(wildcard accel/*.pyx accel/*.pxi)

.PHONY: demo test lint generate install bundle conformance

demo: .venv/.installed
	@$(BIN)/mcp-substrate demo

test: .venv/.installed-dev
	$(BIN)/pytest $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

generate: .venv/.installed-dev
	$(BIN)/python scripts/generate.py

install: .venv/.installed

bundle: .venv/.installed-dev
	@$(BIN)/python scripts/build_bundle.py $(ARGS)

conformance: .venv/.installed-dev
	$(BIN)/python scripts/conformance.py $(ARGS)

$(BIN)/pip:
	$(if $(PYTHON),,$(error Python 3.11 or later is needed. Name one with PYTHON=/path/to/python))
	$(PYTHON) -m venv .venv

.venv/.installed: $(BUILD_INPUTS) | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.installed-dev: $(BUILD_INPUTS) | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/.installed
