PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-deep lint clean

demo: .venv/local.installed
	@$(BIN)/hitherto demo

test: .venv/test.installed
	$(BIN)/pytest -n auto --dist worksteal

test-deep: .venv/test.installed
	HYPOTHESIS_PROFILE=deep $(BIN)/pytest -n auto --dist worksteal -m hypothesis

lint: .venv/test.installed .venv/lint.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

clean:
	rm -rf .venv

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	@touch $@
