"""What the tests of dynamic bodies share. Right values come from mechanics."""

import numpy as np

from pybullet_fleet_core import Pose, Simulation

G, SUBSTEP = 9.81, 1 / 240


def world(ground=0.0, **profile):
    sim = Simulation(physics="pybullet", collision_response="report")
    sim.physics.ground = ground
    sim.physics.use_profile(**profile)
    return sim


def crate(sim, x=0.0, y=0.0, z=0.1, size=0.2, mass=2.0, shape="box", friction=None, name=None):
    item = sim.add_object(shape, Pose.from_xyz(x, y, z), size=size, dynamic=True, mass=mass, name=name)
    if friction is not None:
        item.friction = friction
    return item


def collision(geometry, pose="0 0 0 0 0 0", surface=""):
    return f"<collision name='{pose}'><pose>{pose}</pose><geometry>{geometry}</geometry>{surface}</collision>"


def box(size="0.2 0.2 0.2", at="0 0 0", friction=None, mask=None):
    grip = "" if friction is None else f"<friction><ode><mu>{friction}</mu></ode></friction>"
    bits = "" if mask is None else f"<contact><collide_bitmask>{mask}</collide_bitmask></contact>"
    return collision(f"<box><size>{size}</size></box>", f"{at} 0 0 0", f"<surface>{grip}{bits}</surface>")


def link(name, *shapes, at="0 0 0", mass=None, inertial=""):
    weight = "" if mass is None else f"<inertial><mass>{mass}</mass>{inertial}</inertial>"
    return f"<link name='{name}'><pose>{at} 0 0 0</pose>{weight}{''.join(shapes)}</link>"


def joint(kind, parent, child, axis="0 0 1", extra=""):
    ends = f"<parent>{parent}</parent><child>{child}</child>"
    return f"<joint name='{child}_joint' type='{kind}'>{ends}<axis><xyz>{axis}</xyz>{extra}</axis></joint>"


def sdf(*parts):
    return f"<sdf version='1.10'><model name='thing'>{''.join(parts)}</model></sdf>"


def add(sim, model, x=0.0, y=0.0, z=0.1, turn=(0, 0, 0), **options):
    return sim.add_objects(model, [Pose.from_euler((x, y, z), turn)], **{"dynamic": True, **options})[0]


def write_floor(path, cells, side=4.0, walls=0.0):
    """A square of triangles about the origin. With `walls`, its rim is that high."""
    ticks = np.linspace(-side / 2, side / 2, cells + 1)
    x, y = (each.ravel() for each in np.meshgrid(ticks, ticks, indexing="ij"))
    rim = np.maximum(abs(x), abs(y)) == side / 2
    if walls:
        x, y = np.clip([x, y], ticks[1], ticks[-2])
    corner = (np.arange(cells)[:, None] * (cells + 1) + np.arange(cells)).ravel() + 1
    faces = np.concatenate(
        [corner[:, None] + np.array(each) for each in ((0, cells + 1, cells + 2), (0, cells + 2, 1))]
    )
    lines = [f"v {a} {b} {c}" for a, b, c in np.column_stack([x, y, rim * walls]).tolist()]
    path.write_text("\n".join(lines + [f"f {a} {b} {c}" for a, b, c in faces.tolist()]) + "\n")
    return path


def contact(sim, first, second=None):
    """The one between two objects, or with the ground."""
    names = {first.name, second and second.name}
    (found,) = (each for each in sim.physics.contacts if {each.first, each.second} == names)
    return found


def throw(sim, speeds):
    """Give all that is free to move this velocity, by a step of gravity to that side."""
    gravity = sim.physics.profile.gravity
    sim.physics.use_profile(gravity=np.divide(speeds, sim.timestep))
    sim.step()
    sim.physics.use_profile(gravity=gravity)
