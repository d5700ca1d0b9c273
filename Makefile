PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: install demo test lint benchmark pins schema example

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.txt -e .
	$(BIN)/python -m hemobench.models.compiling
	touch $@

demo: install
	$(BIN)/snakemake --configfile config/demo.yaml --cores $(CORES) --logger hemobench
	@echo "The report, on simulated patients: $(CURDIR)/results/demo/report.html"

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

test: lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

benchmark: install
	$(BIN)/python -m tests.benchmarks $(ONLY)

pins: install
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.15 \
		--no-header --no-annotate --quiet --output-file requirements.txt

schema: install
	$(BIN)/python -m hemobench.config.describe

example: install
	$(BIN)/snakemake --configfile config/example.yaml --cores $(CORES) -- union
	rm -rf docs/example-report
	mkdir -p docs/example-report/figures docs/example-report/tables
	cp results/union/tables/*.csv docs/example-report/tables
	cp results/union/report.html results/union/manuscript.docx docs/example-report
	cp results/union/figures/*.pdf results/union/figures/*.png docs/example-report/figures
	chromium --headless --no-sandbox --hide-scrollbars --window-size=1000,680 \
		--screenshot=docs/report.png file://$(CURDIR)/docs/example-report/report.html
