"""The lidars among the ``<sensor>`` elements of SDF, and of a URDF's ``<gazebo>``.

A model drives as well without its lidar, so one that cannot be read is left out with a note, and is no error.
"""

from dataclasses import replace

from ..errors import FleetError
from ..geometry import Pose
from .description import Link
from .lidar import Lidar
from .markup import Element
from .sdf_frames import FrameGraph, read_pose

_TYPES = ("lidar", "gpu_lidar", "ray", "gpu_ray")


def _lidars_in(owner: Element) -> list[Element]:
    """Also those that only look like one, so that a misspelt type does not go unsaid."""
    sensors = owner.all("sensor")
    return [each for each in sensors if each.get("type") in _TYPES or each.find("lidar") or each.find("ray")]


def with_lidars(link: Link, owner: Element, frames: FrameGraph | None = None) -> Link:
    """`link`, with the lidars that are directly in `owner`. Without `frames` their poses can only be in the link's."""
    for sensor in _lidars_in(owner):
        try:
            lidar = _read(sensor, _pose(sensor, link, frames))
            if any(other.name == lidar.name for other in link.lidars):
                raise sensor.error("its link has another of that name.")
            link = replace(link, lidars=(*link.lidars, lidar))
        except FleetError as error:
            cause = str(error).removeprefix(f"{sensor.place}: ").rstrip(".")
            sensor.note(f"the lidar {sensor.get('name')!r} is left out ({cause})")
    return link


def with_gazebo_lidars(links: tuple[Link, ...], robot: Element) -> tuple[Link, ...]:
    """The links of a URDF, with the lidars of each ``<gazebo>`` that refers to one."""
    by_name = {link.name: link for link in links}
    for gazebo in robot.all("gazebo"):
        if (name := gazebo.get("reference")) in by_name:
            by_name[name] = with_lidars(by_name[name], gazebo)
        else:
            for sensor in _lidars_in(gazebo):
                sensor.note(f"the lidar {sensor.get('name')!r} is left out, since its <gazebo> refers to no link")
    return tuple(by_name.values())


def _pose(sensor: Element, link: Link, frames: FrameGraph | None) -> Pose:
    pose, relative_to = read_pose(sensor)
    if relative_to in ("", link.name):
        return pose
    if frames is None:
        raise sensor.error(f"in a URDF its pose cannot be relative to {relative_to!r}.")
    return link.pose.inverse() * frames.pose(relative_to, sensor) * pose


def _read(sensor: Element, pose: Pose) -> Lidar:
    if sensor.get("type") not in _TYPES:
        raise sensor.error(f"its type must be one of {', '.join(_TYPES)}, got {sensor.get('type')!r}.")
    sensor.note_typos("pose update_rate lidar")
    settings = sensor.find("lidar") or sensor.find("ray") or sensor.need("lidar")
    settings.note_typos("scan range noise")
    scan, limits = settings.need("scan"), settings.need("range")
    fan, vertical = scan.need("horizontal"), scan.find("vertical")
    fan.note_typos("samples resolution min_angle max_angle")
    limits.note_typos("min max resolution")
    mean, stddev = _noise(settings.find("noise"))
    lidar = Lidar(
        sensor.word("name"),
        pose=pose,
        beams=round(fan.number("samples", 640) * fan.number("resolution", 1)),
        angle_min=fan.number("min_angle", 0),
        angle_max=fan.number("max_angle", 0),
        range_min=limits.number("min", 0),
        range_max=limits.number("max", 0),
        rate=sensor.number("update_rate", 0),
        noise=stddev,
        bias=mean,
    )
    if vertical and (vertical.number("min_angle", 0) or vertical.number("max_angle", 0)):
        vertical.note(f"the lidar {lidar.name!r} scans only its own x-y plane, and no vertical angles")
    return lidar


def _noise(noise: Element | None) -> tuple[float, float]:
    if noise is None:
        return 0.0, 0.0
    noise.note_typos("type mean stddev")
    # Other sensors give the type as an attribute, and files mix the two up.
    kind = (noise.text_of("type") or noise.get("type") or "gaussian").lower()
    if kind.startswith("gaussian"):
        return noise.number("mean", 0), noise.number("stddev", 0)
    if kind != "none":
        noise.note(f"noise of the type {kind!r} is ignored")
    return 0.0, 0.0
