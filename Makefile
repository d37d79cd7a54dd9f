PYTHON ?= python3
BIN := .venv/bin
# pip compiles what it installs, but not an editable package.
COMPILE := $(BIN)/python -m compileall -q engine store dashboard
PYTEST := $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

.PHONY: install demo test test-slow lint docs

install: .venv/.installed

demo: .venv/.installed
	$(BIN)/phylosweep demo

test: .venv/.installed-dev
	$(PYTEST) -m 'not slow'

test-slow: .venv/.installed-dev
	$(PYTEST) -m slow

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed
	$(BIN)/python docs/generate.py

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("phylosweep needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	$(COMPILE)
	@touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(COMPILE)
	@touch $@ .venv/.installed
