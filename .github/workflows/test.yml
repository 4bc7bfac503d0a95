name: test

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 0"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  make:
    strategy:
      fail-fast: false
      matrix:
        target: ${{ fromJSON(contains(fromJSON('["schedule", "workflow_dispatch"]'), github.event_name) && '["test", "test-long"]' || '["test"]') }}
    runs-on: ubuntu-24.04
    container: ros:jazzy
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - name: Install what the image lacks
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends build-essential python3-dev python3-venv
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - name: Keep the compiled pybullet wheel
        uses: actions/cache@v4
        with:
          path: /tmp/pip-cache
          key: pip-${{ hashFiles('tools/locks/*.txt') }}
          restore-keys: pip-
      - name: make ${{ matrix.target }}
        env:
          PIP_CACHE_DIR: /tmp/pip-cache
        run: |
          source /opt/ros/jazzy/setup.bash
          make ${{ matrix.target }}

  # Both sides run in turns on one runner, so its speed does not matter.
  bench-check:
    if: github.event_name == 'push' || github.event_name == 'pull_request'
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Compare with the base
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
        run: |
          # A first or a forced push names a commit that is not here.
          git cat-file -e "$BASE^{commit}" || BASE=HEAD^
          make bench-check BASE="$BASE"
      - name: Prove that the check can fail
        run: make bench-check OPTIONS=--prove

  # The commands in docs/install.md, with none of our tools: this is what tests the rosdep keys.
  colcon:
    runs-on: ubuntu-24.04
    container: ros:jazzy
    timeout-minutes: 90
    env:
      PIP_BREAK_SYSTEM_PACKAGES: "1"
      ROS_DOMAIN_ID: "42"
    steps:
      - uses: actions/checkout@v4
      - name: rosdep install
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends python3-pip
          rosdep update --rosdistro jazzy
          rosdep install --from-paths src --ignore-src --rosdistro jazzy -y
      - name: colcon build and test
        run: |
          source /opt/ros/jazzy/setup.bash
          colcon build
          source install/setup.bash
          export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST
          colcon test --executor sequential --event-handlers console_direct+ --return-code-on-test-failure
          colcon test-result --verbose
