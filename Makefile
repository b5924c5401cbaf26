PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
HOSTS ?= .hosts

.PHONY: setup demo test hosts bench fuzz reference clean

setup: $(VENV)/.ready

$(VENV)/.ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: setup
	$(BIN)/python examples/demo.py

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n auto --dist loadfile

$(HOSTS)/node_modules:
	npm install --prefix $(HOSTS) --ignore-scripts @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @google/gemini-cli@0.72.0

# Real agent hosts against a stand-in model. It needs Linux x64, Node 20 and the right to `unshare -n`.
hosts: setup $(HOSTS)/node_modules
	MINDPACK_TEST_HOSTS=$(abspath $(HOSTS)) unshare -n sh -c 'ip link set lo up && $(BIN)/pytest tests/hosts'

# TEXT names a folder of English Markdown to make records from, and SKILLS one of skills.
bench: setup
	$(BIN)/python -m benchmarks.run $(if $(TEXT),--text $(TEXT))
	$(if $(SKILLS),$(BIN)/python -m benchmarks.skills $(SKILLS))
	$(BIN)/python -m benchmarks.everyday $(if $(TEXT),--text $(TEXT))
	$(BIN)/python -m benchmarks.large $(if $(TEXT),--text $(TEXT))
	$(BIN)/python -m benchmarks.recall $(if $(TEXT),--text $(TEXT))
	$(BIN)/python -m benchmarks.hook $(if $(TEXT),--text $(TEXT))
	$(BIN)/python -m benchmarks.registry $(if $(TEXT),--text $(TEXT))

fuzz: setup
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[fuzz]"
	$(BIN)/python -m fuzz all

reference: setup
	$(BIN)/python -m tests.docs.reference

clean:
	rm -rf $(VENV) .peers .hosts build dist
