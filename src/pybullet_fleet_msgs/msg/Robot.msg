# What a robot is called in ROS.

# As used in requests and in FleetPoses. Any printable text.
string name
# The name that its model has in its file.
string model
# The prefix of its frames, joints and endpoints. It is the name, wherever that is a valid and free ROS name.
string ros_name
# Whether it has endpoints of its own, such as the action <ros_name>/move.
bool has_endpoints
