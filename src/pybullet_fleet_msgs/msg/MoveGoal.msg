# One robot's part of a MoveMany request. It has the fields of a MoveAction goal.

string robot
# The positions to drive through, in straight legs. Empty if a place is named.
geometry_msgs/Pose[] path

# Turn on the spot to the heading of the last pose, or at a place to yaw, after arriving.
bool use_final_heading
# The frame of the path. Empty: the world frame. A frame that differs from it is refused.
string frame_id
# Drive backwards along the path. For differential robots.
bool reverse
# In m/s. 0: the limit of the robot, which is never exceeded.
float64 max_speed
# Seconds of simulation time spent blocked after which the move fails. 0: the blocked_timeout of the node.
float64 blocked_timeout
# In place of a path: a named place of the nav graphs. The robot drives there along the lanes, among the others.
string place
# In radians: the heading to end with at the place, if use_final_heading is set.
float64 yaw
