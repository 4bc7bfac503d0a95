"""A model as ROS sees it: a tree of frames below ``base_link``, and the URDF of that tree."""
