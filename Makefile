# Each target does all the set-up that it needs, into .workspace/. See docs/development.md.

.PHONY: help demo test test-long lint bench clean

help:
	@echo "make demo               watch the warehouse scenario in the ROS 2 node, and write its report"
	@echo "make demo SCENARIO=file the same for your scenario"
	@echo "make demo WORLD=path    drive a fleet through your world"
	@echo "make test               lint, then run the tests"
	@echo "make test-long          soaks, sanitizers and an install from git"
	@echo "make lint               ruff, mypy and the import layers"
	@echo "make bench              the grid and the warehouse beside pybullet-fleet, Open-RMF's airport, dynamics, loading and memory"
	@echo "make clean              remove all that was set up and built"

# Some shells leave the tilde in WORLD=~/my.world alone.
expanded = $(if $(filter ~/%,$(firstword $(1))),$(HOME)$(patsubst ~/%,/%,$(1)),$(1))

demo:
	@tools/with-ros python -m pybullet_fleet_ros.demo $(if $(SCENARIO),--scenario "$(call expanded,$(SCENARIO))") \
		$(if $(WORLD),--world "$(call expanded,$(WORLD))",--report .workspace/demo_report.html)

test:
	@tools/check ruff mypy imports colcon tools minimal extras

test-long:
	@tools/check long long-extras long-core sanitizers git-install

lint:
	@tools/check ruff mypy imports

bench:
	@peer=$$(tools/side-env peer) && tools/with-ros python -m benchmark --peer-python "$$peer"
	@peer=$$(tools/side-env peer) && tools/with-ros --physics python -m benchmark.physics --peer-python "$$peer"
	@tools/with-ros python -m benchmark.loading
	@tools/with-ros python -m benchmark.memory
	@tools/with-ros python -m benchmark.memory --record

clean:
	rm -rf .workspace
	find . -name .git -prune -o \( -name __pycache__ -o -name .pytest_cache \) -prune -exec rm -rf {} +
