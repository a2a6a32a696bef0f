PYTHON ?= python3
NEWEST_PYTHON ?= python3.13
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-hosts test-install test-versions stress bench lint

demo: $(VENV)/.has-pulse
	@$(BIN)/python examples/demo.py

test: $(VENV)/.has-test
	$(BIN)/python -m pytest

test-hosts: $(VENV)/.has-test
	PYTHON=$(BIN)/python tests/real_hosts/install-hosts.sh
	tests/real_hosts/loopback-only.sh $(BIN)/python -m pytest -m real_host tests/real_hosts

test-install: $(VENV)/.has-test
	$(BIN)/python -m pytest -m installed tests/installed

# The whole suite on the newest Python, and on the oldest with the lowest dependencies that we declare.
test-versions: $(VENV)/.has-test
	$(BIN)/uv venv --quiet --clear --python $(NEWEST_PYTHON) $(VENV)/newest
	$(BIN)/uv pip install --quiet --python $(VENV)/newest -e '.[test]'
	$(VENV)/newest/bin/python -m pytest
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(VENV)/lowest
	$(BIN)/uv pip install --quiet --python $(VENV)/lowest --resolution lowest-direct -e '.[test]'
	$(VENV)/lowest/bin/python -m pytest

stress: $(VENV)/.has-test
	PULSE_STRESS=full $(BIN)/python -m pytest --timeout 3600 -rP tests/stress

bench: $(VENV)/.has-test $(VENV)/peers/emocore $(VENV)/release/pulse
	$(BIN)/python -m compileall -q pulse router governor $(VENV)/release
	PYTHONPATH=tests:$(VENV)/peers $(BIN)/python benchmarks/run.py

$(VENV)/peers/emocore: | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --target $(VENV)/peers emocore==0.7.0

$(VENV)/release/pulse: | $(BIN)/python
	mkdir -p $(VENV)/release
	git archive 034ad92 pulse router governor | tar -x -C $(VENV)/release

lint: $(VENV)/.has-test $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

# The limits above 3.11 are those of onnxruntime's wheels.
define CHECK_PLATFORM
import platform, sys
newest = (3, 13) if (sys.platform, platform.machine()) == ("darwin", "x86_64") else (3, 14)
if sys.platform == "linux" and platform.libc_ver()[0] != "glibc":
    sys.exit("Pulse needs a Linux with glibc, such as Debian: onnxruntime has no wheel for musl")
if not (3, 11) <= sys.version_info[:2] <= newest:
    sys.exit("Pulse needs Python 3.11 to %d.%d on this machine: make PYTHON=python3.11" % newest)
endef
export CHECK_PLATFORM

$(BIN)/python:
	@$(PYTHON) -c "$$CHECK_PLATFORM"
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-pulse: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e .
	@touch $@

# Any other stamp stands for the extra of that name.
$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e '.[$*]'
	@touch $@
