# Sent after each step in which a contact begins or ends, and once for each new subscriber.

std_msgs/Header header
# Every pair that touches now.
Collision[] touching
# What has changed since the previous message. Loading a snapshot changes only touching.
Collision[] began
Collision[] ended
