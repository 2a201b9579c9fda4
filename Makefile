PYTHON ?= python3
# The release that the tests run against. `make demo TORCH=torch` takes the newest instead.
TORCH ?= torch==2.13.0

BIN := .venv/bin
INSTALLED := .venv/installed

# Sized for two CPU cores. The starter bank is small, so few of its steps reach the usual 0.7.
DEMO_MODEL := backend=transformers,model=HuggingFaceTB/SmolLM2-360M-Instruct,judge_model=none
DEMO_STRATEGY := strategy=booststep,bank=starter,threshold=0.5,max_steps=3,max_tokens=160

.PHONY: demo test test-hosts lint bench

demo: $(INSTALLED)
	$(BIN)/lm_eval --model booststep --tasks booststep_demo --model_args $(DEMO_MODEL),$(DEMO_STRATEGY)

test: $(INSTALLED)
	$(BIN)/pytest -m "not host"

test-hosts: $(INSTALLED)
	$(BIN)/pytest -m host

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(INSTALLED)
	for name in startup retrieval math500; do PYTHONPATH=tests $(BIN)/python tests/benchmarks/$$name.py || exit; done

# An editable install copies the files in startup/, so a change to them needs a new one.
$(INSTALLED): pyproject.toml $(wildcard startup/booststep_hook.*)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "$(TORCH)" --editable ".[local,dev]"
	touch $@
