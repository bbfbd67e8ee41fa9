PYTHON ?= python3
BIN := .venv/bin

export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST
# Set by the ROS wheels of another environment, it would keep ours from finding their libraries.
unexport _ROS_WHEELS_BOOTSTRAP_COMPLETE

.PHONY: demo test lint setup

demo: setup
	$(BIN)/cabin-monitor demo $(if $(FOXGLOVE),--foxglove)

test: setup
	$(BIN)/pytest

lint: .venv/.package
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: .venv/.package .venv/.messages
	@$(BIN)/cabin-monitor models > /dev/null

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.package: setup.py | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# Also installs ROS 2 Jazzy's wheels. Compiling the messages takes a minute.
.venv/.messages: $(wildcard msg/*.* msg/msg/*.msg msg/srv/*.srv) | .venv/.package
	$(BIN)/pip install --quiet ./msg
	touch $@
