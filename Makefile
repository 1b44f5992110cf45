# Needs Python 3.11 or later and make. Everything else is installed from uv.lock into .venv.
PYTHON ?= python3
UV_VERSION := 0.13.15
UV := .uv/bin/uv
BIN := .venv/bin

.PHONY: install install-cluster demo test test-deployment test-real-model dist lint clean

install: .venv/.installed

install-cluster: install
	$(UV) sync --frozen --inexact --extra cluster --quiet

demo: install
	$(BIN)/clawock demo demo

test: install
	$(BIN)/pytest -n 2 --dist worksteal

# Needs a model server on loopback, named by CLAWOCK_LLM_URL and CLAWOCK_LLM_MODEL. See docs/committee.md.
test-real-model: install
	$(BIN)/pytest -s clawock_tests/e2e/real_model.py

# Installs the wheel afresh, and starts a cluster. It also needs the programs of PostgreSQL and Redis.
test-deployment: install-cluster
	UV=$(abspath $(UV)) $(BIN)/pytest -n 2 -m deployment --durations 2 clawock_tests/deployment

dist: | $(UV)
	$(UV) build --python .uv/bin/python

lint: install
	$(UV) sync --frozen --group lint --extra cluster --quiet
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

clean:
	rm -rf .venv .uv dist

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet uv==$(UV_VERSION)

.venv/.installed: pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --inexact --python .uv/bin/python
	touch $@
