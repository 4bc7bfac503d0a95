"""The fleet simulator's core. It runs without ROS."""
