"""A robot and a world for the fleet simulator. A pack needs no code."""
