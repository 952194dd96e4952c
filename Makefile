PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint benchmark

demo: .venv/plain-installed
	$(BIN)/soundscene demo

test: lint $(if $(shell command -v npm),examples/javascript/node_modules)
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/all-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/all-installed .venv-peers/installed
	$(BIN)/python benchmarks/speed.py $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/plain-installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

# torch goes in first and alone, so that nothing else chooses another build of it.
.venv/all-installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet --editable ".[all,dev]"
	touch $@

.venv-peers/installed: benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet torch==2.13.0
	.venv-peers/bin/pip install --quiet --requirement $<
	touch $@

examples/javascript/node_modules: examples/javascript/package.json
	cd examples/javascript && npm install --no-audit --no-fund --no-package-lock
	touch $@
