PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
# DVC finds each stage's command on the PATH.
WITH_VENV := PATH="$(BIN):$$PATH"

.PHONY: run test test-slow bench

# DVC refuses a dvc.lock that git ignores, and the example's differs on each machine, so an untracked one is removed.
run: $(VENV)/installed-run
	$(WITH_VENV) dvc repro
	@git clean -fq dvc.lock

test: $(VENV)/installed-test
	$(WITH_VENV) ruff check
	$(WITH_VENV) ruff format --check
	$(WITH_VENV) mypy
	$(WITH_VENV) lint-imports
	$(WITH_VENV) pytest -n auto --maxprocesses 8 --dist worksteal

test-slow: $(VENV)/installed-slow
	$(WITH_VENV) pytest -m slow

# Those that need an argument are run by hand.
bench: $(VENV)/installed-test
	@for script in $$(grep -L 'add_argument("[a-z]' benchmarks/*.py); do \
		echo "== $$script"; $(WITH_VENV) python $$script || exit; \
	done

$(VENV)/installed-test: EXTRAS = [dev,neural,dask,kaggle]
$(VENV)/installed-slow: EXTRAS = [dev,neural,dask,kaggle,text]
$(VENV)/installed-%: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	"$(BIN)/python" -m pip install --quiet --constraint constraints.txt --editable ".$(EXTRAS)"
	@touch $@

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)
