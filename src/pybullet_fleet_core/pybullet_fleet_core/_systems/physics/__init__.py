"""Dynamic bodies within a step.

Between steps the table holds their true state. For the built-in stages a robot's *guide* stands in its place, so that
all rules meet the exact motion that they are made for. The physics stage then has the body follow the guide.
"""
