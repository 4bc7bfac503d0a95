# Where every robot is, in the world frame, at one instant of simulation time.

std_msgs/Header header
string[] names
# One for each name.
geometry_msgs/Pose[] poses
