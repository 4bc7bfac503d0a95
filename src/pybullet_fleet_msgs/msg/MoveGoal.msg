# One robot's part of a MoveMany request. It has the fields of a MoveAction goal.

string robot
# The positions to drive through, in straight legs. At least one.
geometry_msgs/Pose[] path

# Turn on the spot to the heading of the last pose after arriving.
bool use_final_heading
# The frame of the path. Empty: the world frame. A frame that differs from it is refused.
string frame_id
# Drive backwards. For differential robots.
bool reverse
# In m/s. 0: the limit of the robot, which is never exceeded.
float64 max_speed
# Seconds of simulation time spent blocked after which the move fails. 0: the blocked_timeout of the node.
float64 blocked_timeout
