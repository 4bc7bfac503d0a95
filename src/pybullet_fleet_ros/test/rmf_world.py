"""A small world with a few of everything that Open-RMF knows. It has no levels: those come from /map."""


def _tags(**values):
    return "".join(f"<{tag}>{value}</{tag}>" for tag, value in values.items())


def _link(name, size, centre):
    shape = f"<collision name='shape'><geometry><box><size>{size}</size></box></geometry></collision>"
    return f"<link name='{name}'><pose>{centre} 0 0 0</pose>{shape}</link>"


def _slide(name, child, axis, limit=""):
    ends = _tags(parent="world", child=child, axis=f"<xyz>{axis}</xyz>{limit}")
    return f"<joint name='{name}' type='prismatic'>{ends}</joint>"


def _model(name, place, content, plugin="", settings=""):
    code = f"<plugin name='{plugin}' filename='lib{plugin}.so'>{settings}</plugin>" if plugin else ""
    return f"<model name='{name}'><pose>{place} 0 0 0</pose>{content}{code}</model>"


def _component(name, place, content, kind, settings):
    return _model(name, place, content, "register_component", f"<component name='{kind}'>{settings}</component>")


def slotcar(name, place="0 0 0"):
    """1 m/s and 1 rad/s, each reached in a second."""
    settings = _tags(
        nominal_drive_speed=1,
        nominal_drive_acceleration=1,
        max_drive_acceleration=2,
        nominal_turn_speed=1,
        nominal_turn_acceleration=1,
        stop_distance=0.5,
        stop_radius=0.5,
    )
    return _model(name, place, _link("body", "0.4 0.4 0.2", "0 0 0.1"), "slotcar", settings)


def _door(name, place, on_ros=True):
    """It slides 0.8 m at up to 0.5 m/s and 1 m/s², which takes 2.1 s."""
    leaf = _link("leaf", "0.8 0.04 2", "0 0 1") + _slide(
        "slide", "leaf", "1 0 0", _tags(limit=_tags(lower=0, upper=0.8))
    )
    settings = _tags(v_max_door=0.5, a_nom_door=1, a_max_door=2, dx_min_door=0.001, ros_interface=str(on_ros).lower())
    settings += f"<door name='{name}' type='SlidingDoor' left_joint_name='empty_joint' right_joint_name='slide'/>"
    return _component(name, place, leaf, "Door", settings)


def _lift():
    cabin = _link("platform", "2 2 0.1", "0 0 -0.05") + _slide("cabin_joint", "platform", "0 0 1")
    settings = _tags(cabin_joint_name="cabin_joint", initial_floor="L1", v_max_cabin=2, a_nom_cabin=2, a_max_cabin=3)
    doors = ""
    for floor, z in (("L1", 0), ("L2", 3)):
        settings += f"<floor name='{floor}' elevation='{z}'><door_pair shaft_door='shaft_{floor}'/></floor>"
        doors += _door(f"shaft_{floor}", f"20 18.9 {z}", on_ros=False)
    return doors + _component("lift", "20 20 0", cabin, "Lift", settings)


_CART = _tags(level_name="L1", graph_index=1, spawn_waypoint="depot", look_ahead=3, update_rate=4, waypoint_threshold=1)
_MODELS = [
    slotcar("ant"),
    slotcar("bee", "0 10 0"),
    slotcar("upstairs", "0 -10 7"),
    _door("front", "10 20 0"),
    _door("back", "14 20 0"),
    _lift(),
    _model("tap", "0 2 1", "<static>true</static><link name='body'/>", "teleport_dispenser"),
    _model("dry_tap", "0 4 1", "<static>true</static><link name='body'/>", "teleport_dispenser"),
    _model("can", "0 2 1", _link("body", "0.1 0.1 0.1", "0 0 0.05")),
    _model("bin", "0 -2 1", "<static>true</static><link name='body'/>", "teleport_ingestor"),
    _model("cart", "0 40 0", _link("body", "1 0.6 0.4", "0 0 0.2"), "readonly", _CART),
]
WORLD = f"<sdf version='1.7'><world name='site'>{''.join(_MODELS)}</world></sdf>"
