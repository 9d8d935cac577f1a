PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
CORPORA ?= ../shared/corpora
CORPUS ?= $(CORPORA)/mcyt-50

.PHONY: demo demo-console deb deb-amd64 deb-arm64 wheel test lint every-extra kiosk-root
.PHONY: test-network test-system test-deb test-kiosk test-arm test-arm-install test-upgrade
.PHONY: fuzz stress bench accuracy models papers

demo: $(VENV)/with-dist
	$(BIN)/edgesig demo

demo-console: $(VENV)/with-dist
	$(BIN)/edgesig console --demo

deb: $(VENV)/with-dist
	$(BIN)/python packaging/build_deb.py $(ARCH)

deb-amd64 deb-arm64: deb-%: $(VENV)/with-dist
	$(BIN)/python packaging/build_deb.py $*

wheel: $(VENV)/with-dist
	$(BIN)/python -m build

test: $(VENV)/with-checks
	$(BIN)/pytest --numprocesses=3 -m "not system" --ignore=tests/training/network

lint: $(VENV)/with-checks $(VENV)/with-network
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test-network: $(VENV)/with-checks $(VENV)/with-network
	$(BIN)/pytest tests/training/network

test-system: $(VENV)/with-checks
	$(BIN)/pytest -m system --ignore=tests/training/network

test-deb: $(VENV)/with-checks deb-amd64 deb-arm64
	$(BIN)/pytest --numprocesses=2 tests/packaging/check_deb.py

test-kiosk: $(VENV)/with-checks deb-amd64
	$(BIN)/pytest --numprocesses=3 --dist=loadfile --verbose --durations=10 tests/kiosk/check_kiosk_*.py

test-arm: $(VENV)/with-checks deb-arm64
	$(BIN)/pytest --numprocesses=2 tests/kiosk/check_arm.py

test-arm-install: $(VENV)/with-checks deb-arm64
	$(BIN)/pytest tests/kiosk/check_arm_install.py

test-upgrade: $(VENV)/with-checks deb-amd64
	$(BIN)/pytest --exitfirst --verbose tests/kiosk/check_upgrade_from_0_2_0.py

fuzz: $(VENV)/with-checks
	$(BIN)/pytest --numprocesses=auto --hypothesis-profile=fuzz --timeout=0 $$(git ls-files "tests/*test_fuzz*.py")

stress: $(VENV)/with-checks
	$(BIN)/python -m benchmarks.stress

bench: $(VENV)/with-checks
	$(BIN)/python -m benchmarks.performance $(CORPUS)

accuracy: $(VENV)/with-network
	$(BIN)/python -m benchmarks.accuracy $(CORPORA)

models: $(VENV)/with-network
	$(BIN)/python -m benchmarks.fit_models $(CORPORA)

papers: $(VENV)/with-train
	$(BIN)/python -m benchmarks.papers $(CORPUS)

kiosk-root: | $(BIN)/pip
	tests/kiosk/build-kiosk-root.sh ~/.cache/edgesig/kiosk $(BIN)/python

# In one go, since each installation compiles the modules again.
every-extra: | $(BIN)/pip
	$(INSTALL) '.[checks,network,dist]'
	touch $(addprefix $(VENV)/with-,checks network dist)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/with-%: pyproject.toml constraints.txt $(shell grep -rl --include="*.py" "^# cython:" edgesig) | $(BIN)/pip
	$(INSTALL) '.[$*]'
	touch $@
