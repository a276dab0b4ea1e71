PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-install lint benchmark browser

demo: .venv/installed
	$(BIN)/autograder demo

test: .venv/installed-dev browser
	$(BIN)/pytest -n auto --dist loadfile

# INSTALL_PYTHON=python3.13 tries another Python.
test-install: .venv/installed-dev
	$(BIN)/pytest -n auto -m install

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/installed-benchmark
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q autograder refcheck
	touch $@

# JupyterLab and nbgrader bring rfc3987-syntax, and work without it. It adds a second to every start
# of stock otter, which would slow the tests and flatter us in the benchmark.
.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	$(BIN)/python -m pip uninstall --quiet --yes rfc3987-syntax
	$(BIN)/python -m compileall -q autograder refcheck
	touch $@ .venv/installed

# The tests of our pages drive Chromium, and are skipped where none can be had.
browser: .venv/installed-dev
	@command -v chromium || command -v chromium-browser || command -v google-chrome \
	|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium; } \
	|| $(BIN)/playwright install chromium \
	|| echo "No Chromium found."
