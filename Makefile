# `demo`, `quick` and `test` work on Windows too, so their recipes use only what both sh and cmd.exe understand.
VENV ?= .venv
ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := $(VENV)/Scripts
else
PYTHON ?= python3
BIN := $(VENV)/bin
endif
INSTALL := "$(BIN)/python" -m pip install --quiet --disable-pip-version-check -c constraints.txt
TOUCH := $(PYTHON) -c "import pathlib, sys; pathlib.Path(sys.argv[1]).touch()"
APP := $(VENV)/.app
READY := $(VENV)/.ready
UV := build/uv/bin/uv
EXTRAS ?= postgres,shodh,similar
PYTEST_FLAGS ?= -n auto --maxprocesses 4 --dist worksteal

# Many tests start a second process, which without bytecode compiles the whole package again.
unexport PYTHONDONTWRITEBYTECODE

PROGRAMS := $(patsubst tests/programs/%,build/programs/%/.ready,$(basename $(wildcard tests/programs/*.txt tests/programs/*.npm)))

.PHONY: demo quick test test-programs test-installs test-lowest test-newest stress lint docs bench

demo: $(APP)
	"$(BIN)/ebbscope" demo

# The tests that need no window, server or second process. tests/conftest.py tells them apart by what they use.
quick: $(READY)
	"$(BIN)/python" -m pytest --quick -rfE $(PYTEST_FLAGS)

test: $(READY)
	"$(BIN)/python" -m pytest $(PYTEST_FLAGS)

# Real agents and their libraries write stores, and read back what Ebbscope has changed. Each is installed apart.
test-programs: $(READY) $(PROGRAMS)
	$(BIN)/python -m pytest tests/programs $(PYTEST_FLAGS)

# Installs the last commit in each way that the README gives. STORES names stores to open copies of.
test-installs:
	PYTHON=$(PYTHON) .ci/installs $(STORES)

# Each dependency at the lowest version that pyproject.toml allows. The test tools are at their newest.
test-lowest: $(UV)
	$(UV) venv --quiet --clear --python $(PYTHON) build/lowest
	echo '-e .[$(EXTRAS)]' | $(UV) pip compile --quiet --python build/lowest --resolution lowest-direct - > build/lowest/versions.txt
	$(UV) pip install --python build/lowest -r build/lowest/versions.txt -e '.[dev]'
	build/lowest/bin/python -m pytest $(PYTEST_FLAGS)

# Everything at its newest version. Name the newest Python too: make test-newest PYTHON=python3.15
# Leave out an extra that has no build for that Python with, for example, EXTRAS=postgres.
test-newest: $(UV)
	$(UV) venv --quiet --clear --python $(PYTHON) build/newest
	$(UV) pip install --python build/newest -e '.[dev,$(EXTRAS)]'
	build/newest/bin/python -m pytest $(PYTEST_FLAGS)

# Every file that has a long form.
stress: $(READY)
	EBBSCOPE_STRESS=1 $(BIN)/python -m pytest -n auto -rP $$(grep -rlE --include="test_*.py" "short_or_long\(|IS_LONG" tests)

# mypy needs the four source folders under one package name, as they are once installed.
lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/typing/ebbscope
	for part in app models resources ui; do ln -sfn ../../../$$part build/typing/ebbscope/$$part; done
	MYPYPATH=build/typing $(BIN)/mypy -p ebbscope
	$(BIN)/lint-imports --no-cache

docs: $(READY)
	for script in docs/make_*.py; do $(BIN)/python $$script || exit 1; done

bench: $(READY)
	$(BIN)/python benchmarks/run.py

$(APP): pyproject.toml constraints.txt
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'Ebbscope needs Python 3.11 or newer: make PYTHON=python3.11')"
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) -e .
	$(TOUCH) $@

$(READY): $(APP)
	$(INSTALL) -e ".[dev,postgres,shodh,similar]"
	$(TOUCH) $@

$(UV): constraints.txt
	$(PYTHON) -m venv build/uv
	build/uv/bin/python -m pip install --quiet --disable-pip-version-check -c constraints.txt uv
	touch $@

build/programs/%/.ready: tests/programs/%.txt | $(UV)
	$(UV) venv --quiet --clear --python $(PYTHON) $(@D)
	$(UV) pip install --quiet --python $(@D) -r $<
	touch $@

# One package at a time, so that the install scripts of the later ones run on a Node that is listed first.
build/programs/%/.ready: tests/programs/%.npm
	mkdir -p $(@D)
	if [ -f $<rc ]; then cp $<rc $(@D)/.npmrc; fi
	for package in $$(cat $<); do \
		PATH="$(abspath $(@D))/node_modules/.bin:$$PATH" npm install --loglevel error --no-audit --no-fund --prefix $(@D) $$package || exit 1; \
	done
	touch $@
