BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

# `.venv` is made with PYTHON if that is set, or else with the first of these that Kùzu runs on.
USUAL_PYTHONS := python3 python3.14 python3.13 python3.12 python3.11 python \
	"py -3.13" "py -3.12" "py -3.11"
PYTHONS := $(if $(PYTHON),"$(PYTHON)",$(USUAL_PYTHONS))
HAS_KUZU_WHEEL := import sys; newest = 14 if sys.platform == "linux" else 13; \
	sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, newest))

.PHONY: demo test test-deep test-postgres lint docs clean
.DELETE_ON_ERROR:

demo: .venv/local.installed
	@$(BIN)/hitherto demo

test: .venv/test.installed
	$(BIN)/pytest -n auto --dist worksteal -m "not slow"

test-deep: .venv/test.installed
	HYPOTHESIS_PROFILE=deep $(BIN)/pytest -n auto --dist worksteal -m "hypothesis or slow"
	$(BIN)/pytest -n auto --dist worksteal --in-small-parts \
		tests/graph tests/exchange tests/extractors/names tests/extractors/tables tests/memory/recall

# It finds `initdb` on the PATH, or in HITHERTO_POSTGRES_BIN. pgvector and PgBouncer are optional.
test-postgres: .venv/test.installed
	$(BIN)/pytest -n auto --dist worksteal --postgres tests/store/test_port.py tests/store/postgres \
		tests/dsl tests/exchange tests/extractors/names tests/extractors/tables tests/graph \
		tests/explorer tests/frameworks tests/handle tests/memory tests/ontology \
		tests/test_chat_service.py tests/test_docs.py
	$(BIN)/pytest -n auto --dist worksteal --postgres --in-small-parts \
		tests/exchange tests/graph/search tests/graph/upkeep tests/memory/recall tests/test_spool.py

# The explorer's page is checked with Node.js. Its copy of lit-html must be the release named.
lint: .venv/test.installed .venv/lint.installed node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint
	cd hitherto/server/static/vendor && for file in $$(find lit-html -type f); do \
		cmp $$file "$(CURDIR)/node_modules/$$file" || exit 1; \
	done

# Always from nothing, since Sphinx would not check the links of a page that has not changed.
docs: .venv/docs.installed
	rm -rf build/docs
	$(BIN)/sphinx-build --quiet --fail-on-warning docs build/docs
	@echo "The manual is at build/docs/index.html"

clean:
	rm -rf .venv build node_modules

.venv/pyvenv.cfg:
	@for python in $(PYTHONS); do \
		if $$python -c '$(HAS_KUZU_WHEEL)' >/dev/null 2>&1; then \
			echo "$$python -m venv .venv"; exec $$python -m venv .venv; \
		fi; \
	done; \
	echo "Hitherto needs Python 3.11 to 3.13, or 3.14 on Linux," \
		"and $(if $(PYTHON),$(PYTHON) is not one of them,none of them is on the PATH)." >&2; \
	echo "Install 3.13 from python.org, or with 'brew install python@3.13' or" \
		"'uv python install 3.13', and run make again. PYTHON=<path> names the one to use." >&2; \
	exit 1

.venv/%.installed: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	@touch $@

node_modules/.installed: package.json
	npm install --silent --no-audit --no-fund
	@touch $@
