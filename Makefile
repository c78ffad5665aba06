PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
BYTECODE ?= --compile-bytecode
# The tests start many processes, and each would compile risklist anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo quick test lint wheel-check lowest lock

demo: $(READY)
	$(BIN)/risklist demo

# In the order of the folders. By default, a file of one long test would be left for the end.
quick: $(READY)
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder --ignore tests/system

test: $(READY)
	bash .ci/install-programs
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/sqlfluff lint sql
	$(BIN)/lint-imports

wheel-check: $(READY)
	bash .ci/check-wheel

lowest: $(READY)
	bash .ci/check-lowest

# Run after changing the dependencies in pyproject.toml.
lock: $(READY)
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev --output-file requirements.lock pyproject.toml

$(READY): requirements.lock pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet "$$(grep '^uv==' requirements.lock)"
	$(BIN)/uv pip install --quiet --python $(BIN)/python $(BYTECODE) \
		--requirements requirements.lock --editable .
	touch $@
