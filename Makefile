PYTHON ?= python3
BIN := .venv/bin

export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST
# Set by the ROS wheels of another environment, it would keep ours from finding their libraries.
unexport _ROS_WHEELS_BOOTSTRAP_COMPLETE

.PHONY: demo test lint setup bundles bench

demo: setup
	$(BIN)/cabin-monitor demo $(if $(FOXGLOVE),--foxglove)

test: setup .venv/.training
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/.training
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bundles: .venv/.training
	$(BIN)/python -m cabin_monitor.training.shipped $(CABIN_MONITOR_DATA)

bench: setup .venv/.training
	$(BIN)/python benchmarks/table.py $(CABIN_MONITOR_DATA) $(if $(CLIP),--clip $(CLIP)) $(if $(PEERS),--peers $(PEERS))

setup: .venv/.package .venv/.messages
	@$(BIN)/cabin-monitor models > /dev/null

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.package: setup.py | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# The tests run on this release of torch.
.venv/.training: .venv/.package
	$(BIN)/pip install --quiet --editable '.[train]' torch==2.13.0
	touch $@

# Also installs ROS 2 Jazzy's wheels. Compiling the messages takes a minute.
.venv/.messages: $(wildcard msg/*.* msg/msg/*.msg msg/srv/*.srv) | .venv/.package
	$(BIN)/pip install --quiet ./msg
	touch $@
