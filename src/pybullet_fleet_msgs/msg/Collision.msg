# The names of two objects that touch, in alphabetical order.

string first
string second
