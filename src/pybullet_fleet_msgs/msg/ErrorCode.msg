# The values of every error_code field. They are those of pybullet_fleet_core.ErrorCode, and never change.

uint16 NONE=0
# A field is out of range, not finite, empty or of the wrong length.
uint16 INVALID_VALUE=1
# No robot, object, model or snapshot has that name.
uint16 UNKNOWN_NAME=2
# A name is taken, or stands twice in one request.
uint16 DUPLICATE_NAME=3
# The robot was removed during the move.
uint16 REMOVED=4
# The request is well formed but cannot be honoured, such as one in another frame.
uint16 UNSUPPORTED=5
# A model or one of its meshes cannot be read.
uint16 BAD_MODEL=6
# A snapshot cannot be written or read.
uint16 BAD_SNAPSHOT=7
# A ground robot was sent well above or below itself, or no lanes lead to the place.
uint16 UNREACHABLE=8
# The robot stood blocked for longer than its timeout.
uint16 BLOCKED=9
# The client canceled the move, or the node shut down.
uint16 CANCELED=10
# A newer move for the same robot replaced this one.
uint16 PREEMPTED=11
# A snapshot was loaded during the move.
uint16 RESTORED=12
# A fault of the simulator itself. Its log has the details.
uint16 INTERNAL=13
# An object, a pose or a charger is beyond the robot's reach.
uint16 OUT_OF_REACH=14
# The object is held by another.
uint16 TAKEN=15
# The robot does not hold what it is to drop.
uint16 NOT_HOLDING=16
# The robot's battery is empty.
uint16 BATTERY_EMPTY=17
# The robot was part of a deadlock for longer than its timeout.
uint16 DEADLOCK=18
# A recording cannot be written or read.
uint16 BAD_RECORDING=19
