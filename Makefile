# make demo [INPUT=my.mp4]   stream a drive through the real node, and write an overlay video
# make test                  lint, types, import rules and tests
# make build                 only create .venv and build; then: source scripts/env.sh

SHELL := bash
IN_ENV := source scripts/env.sh &&

.PHONY: demo test build

# The demo stays on this machine, which only Fast DDS and Cyclone DDS can be told to do.
ifeq ($(filter rmw_fastrtps% rmw_cyclonedds%,$(RMW_IMPLEMENTATION)),)
unexport RMW_IMPLEMENTATION
endif

# INPUT travels in the environment, unexpanded, so that any file name is safe.
unexport INPUT
demo: export TPDNET_DEMO_INPUT := $(value INPUT)
demo:
	@scripts/build.sh
	@$(IN_ENV) python -m tpdnet_ros.replay.demo $${TPDNET_DEMO_INPUT:+-- "$$TPDNET_DEMO_INPUT"}

test:
	@scripts/build.sh --ros-optional
	$(IN_ENV) ruff check
	$(IN_ENV) ruff format --check
	$(IN_ENV) mypy
	$(IN_ENV) lint-imports
	$(IN_ENV) pytest

build:
	@scripts/build.sh
