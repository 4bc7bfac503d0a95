# Two objects that met during a step, of which at least one is dynamic.

string first
# Empty for the endless ground.
string second
geometry_msgs/Point position
# A unit vector toward first.
geometry_msgs/Vector3 normal
# Along the normal, in newtons, as the mean over the step.
float64 force
# Between the two, in metres. It is negative if they overlap.
float64 distance
# Whether one only stands on the other, which is no collision.
bool support
