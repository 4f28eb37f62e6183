# Each target sets up what it needs in .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint reproduce bench clean

demo: $(VENV)/.plot  ## embed a generated network with both models
	$(BIN)/python examples/demo.py

test: $(VENV)/.test
	$(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# QUICK=1 takes minutes and leaves the docs alone. REPEATS=10 is the papers' count.
reproduce: $(VENV)/.reproduce $(if $(SCHEDULER),$(VENV)/.dask)
	$(BIN)/tne reproduce $(if $(QUICK),--quick,--docs docs/results.md) \
		$(if $(REPEATS),--repeats $(REPEATS)) $(if $(SCHEDULER),--scheduler $(SCHEDULER)) $(ARGS)

bench: $(VENV)/.reproduce $(VENV)/.parquet  ## ONLY="peers threads" picks some
	$(BIN)/python -m benchmarks $(ONLY)

clean:
	rm -rf $(VENV) build dist *.egg-info

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# .venv/.test stands for the package with its `test` extra, and so on.
$(VENV)/.%: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
