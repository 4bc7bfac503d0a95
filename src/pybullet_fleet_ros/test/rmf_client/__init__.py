"""Open-RMF's side of the simulator's topics: fleet managers, adapters and both supervisors, over real DDS.

The parts behave towards the simulator as Open-RMF's do, repeats included. Among themselves they use plain calls, and
there is no traffic schedule: a test keeps its robots out of each other's way.
"""
