"""The ROS 2 node of the fleet simulator: small bridges between ROS and `pybullet_fleet_core`."""
