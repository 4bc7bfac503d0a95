"""Open-RMF's plugins in each of their spellings. Right values come from the files, and from facts.json."""

import pytest
from scenes import ARM, at, load_shared, wait

from pybullet_fleet_core import Agent, FleetWarning, SimObject, Simulation
from pybullet_fleet_core._models import load_world
from pybullet_fleet_core._models.report import describe
from pybullet_fleet_core.errors import DuplicateNameError, ModelError
from pybullet_fleet_core.site import DoorState, LiftMotion

pytestmark = pytest.mark.usefixtures("no_installed_models")

DIALECTS = ("jazzy", "ignition", "classic")
ACKERMANN = "<plugin filename='libslotcar.so'><steering>ackermann</steering></plugin>"


def link(name, pose="0 0 1 0 0 0", size="1 0.03 2"):
    box = f"<collision name='c'><geometry><box><size>{size}</size></box></geometry></collision>"
    return f"<link name='{name}'><pose>{pose}</pose>{box}</link>"


def slide(name, child, parent="world", limit="<limit><lower>0</lower><upper>1</upper></limit>", axis="1 0 0"):
    ends = f"<parent>{parent}</parent><child>{child}</child>"
    return f"<joint name='{name}' type='prismatic'>{ends}<axis><xyz>{axis}</xyz>{limit}</axis></joint>"


def plugin(dialect, kind, body):
    if dialect == "jazzy":
        component = f"<component name='{kind.title()}'>{body}</component>"
        return f"<plugin name='register_component' filename='libregister_component.so'>{component}</plugin>"
    return f"<plugin name='{kind}' filename='lib{kind}.so'>{body}</plugin>"


def door_plugin(dialect, name, joint="slide", more=""):
    leaves = f"<door name='{name}' type='SlidingDoor' left_joint_name='empty_joint' right_joint_name='{joint}'/>"
    return plugin(dialect, "door", f"<v_max_door>0.5</v_max_door><a_nom_door>1</a_nom_door>{leaves}{more}")


def door(dialect, name, pose="0 0 0 0 0 0", on_ros=False, joint="slide"):
    more = "<ros_interface>true</ros_interface>" * (on_ros and dialect == "jazzy")
    parts = link("leaf") + slide("slide", "leaf") + door_plugin(dialect, name, joint, more)
    return f"<model name='{name}'><pose>{pose}</pose>{parts}</model>"


def building(dialect, initial="L1"):
    leaf = link("leaf", "0 -1 1 0 0 0")
    if dialect != "jazzy":
        cabin_door = leaf + slide("cabin_slide", "leaf", "cabin") + door_plugin(dialect, "inner", "cabin_slide")
        cabin_door = f"<model name='inner'>{cabin_door}</model>" if dialect == "classic" else cabin_door
    else:
        nested = f"<model name='inner'>{leaf}{door_plugin(dialect, 'inner', 'cabin_slide')}</model>"
        cabin_door = nested + slide("cabin_slide", "inner::leaf", "cabin")
    floors = "".join(
        f"<floor name='{name}' elevation='{z}'><door_pair cabin_door='inner' shaft_door='outer_{name}'/></floor>"
        for name, z in (("L1", 0), ("L2", 4))
    )
    settings = "<cabin_joint_name>rise</cabin_joint_name><v_max_cabin>1</v_max_cabin><a_nom_cabin>1</a_nom_cabin>"
    cabin = link("cabin", "0 0 -0.025 0 0 0", "2 2 0.05") + slide("rise", "cabin", limit="", axis="0 0 1")
    lift = plugin(dialect, "lift", f"{settings}{floors}<initial_floor>{initial}</initial_floor>")
    managers = "<plugin name='door' filename='libdoor.so'/><plugin name='lift' filename='liblift.so'/>"
    return (
        managers * (dialect == "jazzy")
        + door(dialect, "front", "9 0 0 0 0 0", on_ros=True)
        + door(dialect, "outer_L1", "0 -1.1 0 0 0 0")
        + door(dialect, "outer_L2", "0 -1.1 4 0 0 0")
        + f"<model name='lift'>{cabin}{lift}{cabin_door}</model>"
    )


@pytest.fixture
def load(tmp_path):
    def load(body, sim=None):
        sim = sim or Simulation(0.05)
        (tmp_path / "w.world").write_text(f"<sdf version='1.7'><world name='w'>\n{body}</world></sdf>")
        SimObject.from_sdf(tmp_path / "w.world", sim)
        return sim

    return load


@pytest.mark.parametrize("dialect", DIALECTS)
def test_doors_and_lifts_work_alike_in_every_dialect(load, tmp_path, dialect):
    sim = load(building(dialect))
    report = describe(load_world(tmp_path / "w.world"))
    assert (list(sim.site.doors), list(sim.site.lifts)) == (report["doors"], report["lifts"]) == (["front"], ["lift"])
    front, lift = sim.site.doors["front"], sim.site.lifts["lift"]
    assert list(lift.doors) == ["lift::inner", "outer_L1", "outer_L2"]
    assert sim.site.levels == {"L1": 0, "L2": 4}
    # 1 m at 0.5 m/s and 1 m/s² takes 2.5 s, and the last centimetre of it 0.14 s.
    front.open()
    assert wait(sim, lambda: front.state == DoorState.OPEN) == pytest.approx(2.36, abs=0.05)
    # 4 m at 1 m/s and 1 m/s² takes 5 s.
    lift.request("L2")
    assert wait(sim, lambda: lift.state.doors == DoorState.OPEN) == pytest.approx(5 + 2.36, abs=0.15)
    assert [each.state for each in lift.doors.values()] == [DoorState.OPEN, DoorState.CLOSED, DoorState.OPEN]
    assert (lift.elevation, sim.collision_count) == (4, 0)
    assert [pose.position[2] for pose in lift.body.link_poses.values()] == pytest.approx([3.975, 5])


def test_a_lift_sets_off_for_its_initial_floor(load):
    sim = load(building("jazzy", initial="L2"))
    lift = sim.site.lifts["lift"]
    assert lift.state == ("L1", "L2", DoorState.CLOSED, LiftMotion.UP, "", False)
    sim.step(110)
    assert lift.state == ("L2", "L2", DoorState.CLOSED, LiftMotion.STOPPED, "", False)


def test_a_jazzy_door_without_a_ros_interface_takes_no_commands(load):
    assert load(door("jazzy", "quiet")).site.doors == {}


def test_a_door_that_is_wrapped_in_a_model_has_that_models_name(load):
    sim = load(f"<model name='gate'>{door('jazzy', 'generic', on_ros=True)}</model>")
    sim.site.doors["gate"].open()
    sim.step(50)
    assert sim["gate"].joint_positions == {"generic::slide": 1}


def test_a_door_with_crossed_limits_opens_the_other_way(load):
    with pytest.warns(FleetWarning, match="lower limit is above its upper"):
        sim = load(door("jazzy", "front", on_ros=True).replace("<upper>1", "<upper>-1"))
    sim.site.doors["front"].open()
    sim = Simulation.from_snapshot(sim.snapshot())
    assert wait(sim, lambda: sim.site.doors["front"].state == DoorState.OPEN) == pytest.approx(2.36, abs=0.05)
    assert sim["front"].joint_positions["slide"] == pytest.approx(-1, abs=0.01)


@pytest.mark.parametrize(
    ("old", "new", "warning"),
    [
        ("right_joint_name='slide'", "right_joint_name='slid'", "'front' has no joint 'slid'"),
        (">rise</cabin_joint_name>", ">cabin_slide</cabin_joint_name>", "lacks a <cabin_joint_name> that names a vert"),
        ("shaft_door='outer_L2'", "shaft_door='outer_L9'", "cannot open 'outer_L9'"),
        ("<initial_floor>L1", "<initial_floor>L7", "does not serve 'L7'"),
        ("v_max_door>", "vmax_door>", "<v_max_door> may be meant"),
        ("<model name='front'>", "<model name='front'><static>1</static>", "'front' is static, so it never moves"),
    ],
)
def test_equipment_that_cannot_work_as_written_is_named(load, old, new, warning):
    with pytest.warns(FleetWarning, match=warning):
        sim = load(building("jazzy").replace(old, new))
    sim.site.doors["front"].open()
    sim.step(5)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("<v_max_door>0.5", "<v_max_door>0", "<v_max_door>: the value must be positive"),
        ("<v_max_cabin>1", "<v_max_cabin>1,5", "Decimals take a point"),
        ("elevation='4'", "elevation='nan'", "elevation must be a number"),
        ("<floor name='L2'", "<floor name='L1'", "two floors of this name"),
    ],
)
def test_a_bad_value_refuses_the_world_with_its_line(load, old, new, cause):
    sim = Simulation()
    with pytest.raises(ModelError, match=rf"w\.world:2: .*{cause}"):
        load(building("jazzy").replace(old, new), sim)
    assert sim.state_hash() == Simulation().state_hash()


def test_a_door_cannot_take_the_name_of_a_cabin_door(load):
    sim = load(building("jazzy"))
    before = sim.state_hash()
    with pytest.raises(DuplicateNameError, match="lift::inner"):
        sim.site.add_door("lift::inner", at(5, 5, 0))
    assert sim.state_hash() == before


def test_chargers_are_read_by_level_and_by_height(load):
    vertices = "<rmf_vertex name='' x='1' y='2' level='B1'/><rmf_vertex name='' x='3' y='4' level='roof'/>"
    newer = plugin("jazzy", "chargers", "<rmf_charger name='new' x='5' y='6' z='7'/>")
    level = f"<model name='depot_B1'><static>1</static><pose>0 0 -3 0 0 0</pose>{link('floor')}</model>"
    sim = load(f"<rmf_charger_waypoints>{vertices}</rmf_charger_waypoints>{newer}{level}")
    assert sim.site.chargers == {"charger": (1, 2, -3), "new": (5, 6, 7)}
    sim.site.add_level("roof", 20)
    assert sim.site.chargers["charger_1"] == (3, 4, 20)


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        ("<plugin name='crowd_simulation' filename='libcrowd_simulator.so'/>", "crowds are not simulated"),
        (f"<model name='car'>{link('a')}{ACKERMANN}</model>", "'ackermann' is not simulated"),
    ],
)
def test_what_is_not_simulated_is_said_plainly(load, body, warning):
    with pytest.warns(FleetWarning, match=warning):
        load(body)


def test_a_urdf_can_be_a_slotcar_with_no_stop_zone():
    zero = "<gazebo><plugin filename='libslotcar.so'><stop_radius>0</stop_radius></plugin></gazebo></robot>"
    sim = Simulation()
    sim.spawn(ARM.replace("</robot>", zero), [at(0, 0)], names=["car"])
    sim.spawn(ARM, [at(5, 0)], names=["plain"])
    assert (list(sim.site.slotcars), sim["car"].charge, sim["plain"].charge) == (["car"], 1, None)
    with pytest.raises(ModelError, match="cannot be negative"):
        sim.spawn(ARM.replace("</robot>", zero.replace(">0<", ">-1<")), [at(9, 0)])


@pytest.mark.parametrize("name", ["office", "hotel", "airport_terminal"])
def test_the_equipment_of_the_real_worlds_is_all_there(shared, name):
    sim, facts = load_shared(shared, name)
    site = sim.site

    def names(key, **wanted):
        return {each["name"] for each in facts[key] if wanted.items() <= each.items()}

    assert site.levels == {level["name"]: level["elevation"] for level in facts["levels"]}
    assert {name: car.level for name, car in site.slotcars.items()} == {r["name"]: r["level"] for r in facts["robots"]}
    assert (set(site.doors), set(site.lifts)) == (names("doors"), names("lifts"))
    assert {door.rpartition("::")[2] for lift in site.lifts.values() for door in lift.doors} == names("lift_doors")
    assert set(site.ingestors) == names("workcells", kind="ingestor")
    assert {name: cell.item and cell.item.name for name, cell in site.dispensers.items()} == {
        cell["name"]: cell["item"] for cell in facts["workcells"] if cell["kind"] == "dispenser"
    }
    assert site.chargers == {
        each["name"]: pytest.approx((each["x"], each["y"], site.levels[each["level"]])) for each in facts["chargers"]
    }
    assert set(site.readonly_robots) == names("readonly_robots")
    for each in facts["readonly_robots"]:
        watched = site.readonly_robots[each["name"]]
        assert vars(watched.settings) == {key.removesuffix("_name"): value for key, value in each["readonly"].items()}
        assert not isinstance(watched.body, Agent)


@pytest.mark.parametrize("name", ["office", "hotel"])
def test_every_real_door_opens_to_the_limits_of_its_joints_and_closes_again(shared, name):
    sim, facts = load_shared(shared, name, timestep=0.5)
    for end, command in (("open", "open"), ("closed", "close")):
        for each in sim.site.doors.values():
            getattr(each, command)()
        sim.step(30)
        for each in facts["doors"]:
            wanted = {joint["name"]: joint[end] for joint in each["joints"]}
            assert sim[each["name"]].joint_positions == pytest.approx(wanted, abs=1e-6)
    assert sim.collision_count == 0
