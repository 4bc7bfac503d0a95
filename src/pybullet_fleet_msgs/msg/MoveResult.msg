# How one move of a MoveMany request ended.

# As in the response to that request.
uint64 batch_id
string robot
# When the move ended, in simulation time.
builtin_interfaces/Time stamp
# One of the constants of ErrorCode: NONE (0) if the robot arrived.
uint16 error_code
string error_msg
