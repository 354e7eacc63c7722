# Each target sets up what it needs, in .venv. The README has the same steps without make.

PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
PYTEST_OPTIONS ?= --numprocesses 2 --dist worksteal

.PHONY: demo test lint format docs test-install test-oldest test-exports test-programs

demo: .venv/base
	$(BIN)/bagwise demo

test: .venv/dev test-programs
	$(BIN)/pytest $(PYTEST_OPTIONS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

docs: .venv/dev
	$(BIN)/python -m tests.docs.command_reference

test-install: .venv/dev
	$(BIN)/pytest -m install

test-oldest: .venv/dev test-programs
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/oldest
	$(BIN)/uv pip install --quiet --python .venv/oldest --resolution lowest-direct --editable ".[dev]"
	.venv/oldest/$(notdir $(BIN))/pytest $(PYTEST_OPTIONS)

# Each export in the tool that it is for. Label Studio pins its dependencies, so it has its own environment.
TOOLS ?= .venv/tools
test-exports: .venv/dev test-programs $(TOOLS)/installed
	BAGWISE_TEST_TOOLS=$(TOOLS) $(BIN)/pytest tests/formats -k "real_tools or exiftool"

$(TOOLS)/installed: | .venv/dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(TOOLS)/trainers
	$(BIN)/uv pip install --quiet --python $(TOOLS)/trainers ultralytics "datasets[vision]"
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(TOOLS)/label-studio
	$(BIN)/uv pip install --quiet --python $(TOOLS)/label-studio label-studio
	@touch $@

# The tests that need one of these skip without it, so a failure here is only a note.
test-programs:
	@missing=""; \
	{ command -v chromium || command -v chromium-browser || command -v google-chrome; } >/dev/null \
		|| missing="$$missing chromium"; \
	command -v exiftool >/dev/null || missing="$$missing libimage-exiftool-perl"; \
	test -d /usr/share/wordnet || missing="$$missing wordnet-base"; \
	test -n "$$missing" || exit 0; \
	apt="env DEBIAN_FRONTEND=noninteractive apt-get -qq"; \
	test "$$(id -u)" = 0 || apt="sudo --non-interactive $$apt"; \
	echo "Installing$$missing"; \
	{ command -v apt-get && $$apt update && $$apt install --no-install-recommends $$missing; } >/dev/null \
		|| echo "Some tests will skip until you install$$missing (these are Debian's names)."

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("bagwise needs Python 3.11 or later: run make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml | .venv/pyvenv.cfg
	$(INSTALL) --editable .
	@touch $@

.venv/dev: pyproject.toml | .venv/pyvenv.cfg
	$(INSTALL) --editable ".[dev]"
	@touch $@ .venv/base
