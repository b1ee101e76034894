PYTHON ?= python3
BIN := .venv/bin
TORCH := torch==2.13.0
TORCH_CPU_INDEX := https://download.pytorch.org/whl/cpu

.PHONY: install demo test lint bench

install: .venv/installed

# On Linux, PyPI's torch is a CUDA build of several GB. So the CPU build goes in first: from a
# local wheel if pip is set up with one, and otherwise from PyTorch's own index.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps --no-index $(TORCH) 2>/dev/null \
		|| $(BIN)/pip install --quiet --no-deps --index-url $(TORCH_CPU_INDEX) $(TORCH)
	$(BIN)/pip install --quiet $(TORCH) --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/evenhand compare --out runs/demo --overwrite

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	status=0; for script in benchmarks/*.py; do $(BIN)/python $$script || status=1; done; exit $$status
