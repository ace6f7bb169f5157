# Every target creates the virtual environment that it needs. PYTHON selects the interpreter, and
# ARGS is passed to pytest or to the benchmarks. docs/platforms.md describes the slower checks.
PYTHON ?= python3
VENV ?= .venv
BENCH_VENV ?= .venv-bench
VENV_PYTHON = $(VENV)/bin/python
PYTEST = $(VENV_PYTHON) -m pytest
PARALLEL = --numprocesses=auto --maxprocesses=4
VERSION_ERROR = $(PYTHON) is older than Python 3.15; select another with make PYTHON=python3.15

# The file name includes the platform. Before the first build, a placeholder names the target.
EXTENSION := $(firstword $(wildcard accel/_native.*.so) accel/_native.so)
C_FILES := $(shell find accel/c -name '*.[ch]')

.PHONY: demo build test lint bench packaging sanitize avx512 faults compilers aarch64 cross clean

demo: build
	$(VENV_PYTHON) -m accel demo digits

build: $(EXTENSION)

test: $(VENV)/has-test build
	$(PYTEST) $(or $(ARGS),$(PARALLEL))

lint: $(VENV)/has-lint
	$(VENV_PYTHON) -m ruff check .
	$(VENV_PYTHON) -m ruff format --check .
	$(VENV_PYTHON) -m mypy
	for file in $(filter %.c,$(C_FILES)); do \
	    $(CC) -std=c11 -O2 -Wall -Wextra -Werror -Iaccel/c -c -o /dev/null $$file || exit 1; done

bench: $(BENCH_VENV)/has-bench build
	$(BENCH_VENV)/bin/python -m tests.benchmarks $(ARGS)

# The next seven targets build in temporary copies of the project.
packaging: $(VENV)/has-test
	$(PYTEST) --tb=short $(PARALLEL) tests/packaging $(ARGS)

sanitize: $(VENV)/has-test
	$(VENV_PYTHON) -m tests.native.sanitize $(ARGS)

avx512: $(VENV)/has-test
	$(VENV_PYTHON) -m tests.native.emulate_avx512 $(ARGS)

faults: $(VENV)/has-test
	$(PYTEST) --tb=short tests/differential/faults.py $(ARGS)

compilers aarch64: $(VENV)/has-test
	$(PYTEST) --tb=short -raP tests/portability/cross_platform/test_$@.py $(ARGS)

cross: $(VENV)/has-cross
	$(PYTEST) --tb=short tests/portability/cross_platform/test_cross_compilation.py $(ARGS)

clean:
	rm -rf build dist *.egg-info accel/_native.*so $(VENV) $(BENCH_VENV)

# An editable install builds the extension in place. Without a compiler, the import reports the fix.
$(EXTENSION): $(C_FILES) accel/_build.py setup.py $(VENV)/has-pip
	rm -f accel/_native.*so
	$(VENV_PYTHON) -m pip install -qq --editable .
	$(VENV_PYTHON) -c 'import accel'

$(VENV)/has-pip $(BENCH_VENV)/has-pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("$(VERSION_ERROR)")'
	test -x $(@D)/bin/pip || $(PYTHON) -m venv $(@D)
	touch $@

$(VENV)/has-%: pyproject.toml $(VENV)/has-pip
	$(VENV_PYTHON) -m pip install --quiet --group $*
	touch $@

$(BENCH_VENV)/has-bench: pyproject.toml $(BENCH_VENV)/has-pip
	$(@D)/bin/python -m pip install --quiet --group bench
	$(@D)/bin/python -m pip install --quiet --no-deps --group bench-no-deps
	touch $@
