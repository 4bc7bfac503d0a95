"""``python -m pybullet_fleet_ros``, the same as ``ros2 run pybullet_fleet_ros fleet_node``."""

import sys

from .main import main

sys.exit(main())
