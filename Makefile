# Each target does all the set-up that it needs, into .workspace/. See docs/development.md.

.PHONY: help demo test test-long lint bench bench-page bench-check clean

help:
	@echo "make demo               watch the warehouse scenario in the ROS 2 node, and write its report"
	@echo "make demo SCENARIO=file the same for your scenario"
	@echo "make demo WORLD=path    drive a fleet through your world"
	@echo "make test               lint, then run the tests"
	@echo "make test-long          soaks, sanitizers and an install from git"
	@echo "make lint               ruff, mypy and the import layers"
	@echo "make bench              the benchmark suite; or ONLY=\"grid sizes\""
	@echo "make bench-page         write its figures into the docs"
	@echo "make bench-check        fail if the working tree is slower or larger than HEAD, or than BASE=commit"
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
	@tools/with-ros --physics python -m benchmark $(ONLY)

bench-page:
	@tools/with-ros python -m benchmark.page $(wildcard .workspace/benchmark/results.json)

bench-check:
	@python=$$(tools/side-env minimal) && "$$python" -m benchmark.check --base "$(or $(BASE),HEAD)" $(OPTIONS)

clean:
	rm -rf .workspace
	find . -name .git -prune -o \( -name __pycache__ -o -name .pytest_cache \) -prune -exec rm -rf {} +
