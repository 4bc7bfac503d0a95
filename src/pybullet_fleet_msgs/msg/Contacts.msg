# The contacts of the dynamic bodies in the step that ended at the stamp: one for each pair.

std_msgs/Header header
Contact[] contacts
