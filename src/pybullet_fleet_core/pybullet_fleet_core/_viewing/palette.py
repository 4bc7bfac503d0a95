"""The colours of all pictures. Those of the kinds stay apart for eyes that confuse red and green."""

COLORS = {
    "floor": "#e8e8e8",
    "static": "#404040",
    "movable": "#e69f00",
    "lift": "#cc79a7",
    "door": "#009e73",
    "dispenser": "#d55e00",
    "ingestor": "#56b4e9",
    "robot": "#0072b2",
}
"""By `Placement.kind`, and for floors."""

FLEET_COLORS = COLORS | {
    "paper": "#ffffff",
    "ink": "#202428",
    "floor": "#f1f1ee",
    "lane": "#cfd2d6",
    "charger": "#7fcfa9",
    # Thousands of racks must not drown the robots.
    "movable": "#d3c8b0",
    "dispenser": "#8c5a2b",
    "cargo": "#f5cd47",
    "route": "#7db9e3",
    "waiting": "#ee5a00",
    "collision": "#e6007e",
}
"""For pictures of a fleet at work."""


def rgb(key: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(FLEET_COLORS[key][1:])
    return red, green, blue
