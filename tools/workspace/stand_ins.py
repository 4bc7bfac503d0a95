"""Interface packages generated from the table of wire facts, for a ROS 2 that lacks the real ones."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from workspace.console import WorkspaceError
from workspace.folders import remove, write_if_changed

_SECTIONS = {"msg": ("fields",), "srv": ("request", "response"), "action": ("goal", "result", "feedback")}


@dataclass(frozen=True)
class Interface:
    package: str
    kind: str
    name: str
    hash: str
    definition: str

    @property
    def file(self) -> str:
        return f"{self.kind}/{self.name}.{self.kind}"


def read_table(path: Path) -> list[Interface]:
    interfaces = []
    for key, row in tomllib.loads(path.read_text()).items():
        match = re.fullmatch(r"(\w+)/(msg|srv|action)/(\w+)", key)
        if not match:
            raise WorkspaceError(f"{path}: {key!r} is not package/msg/Name, package/srv/Name or package/action/Name.")
        package, kind, name = match.groups()
        if set(row) != {"hash", *_SECTIONS[kind]}:
            raise WorkspaceError(f"{path}: {key!r} needs exactly these keys: hash, {', '.join(_SECTIONS[kind])}.")
        definition = "---\n".join("".join(f"{line}\n" for line in row[section]) for section in _SECTIONS[kind])
        interfaces.append(Interface(package, kind, name, row["hash"], definition))
    return interfaces


def write_packages(interfaces: Iterable[Interface], folder: Path, *, joined: bool = False) -> None:
    """Make ``folder`` hold the sources of exactly these interfaces' packages, touching only what changes.

    With ``joined`` each library is compiled as one file, which is faster but relies on what rosidl generates.
    """
    packages: dict[str, list[Interface]] = {}
    for interface in interfaces:
        packages.setdefault(interface.package, []).append(interface)
    for existing in folder.glob("*"):
        if existing.name not in packages:
            remove(existing)
    for package, members in packages.items():
        used = {name for member in members for name in re.findall(r"^(\w+)/", member.definition, re.MULTILINE)}
        dependencies = sorted(used - {package})
        write_if_changed(folder / package / "package.xml", _manifest(package, dependencies))
        write_if_changed(folder / package / "CMakeLists.txt", _cmake(package, members, dependencies, joined))
        for member in members:
            write_if_changed(folder / package / member.file, member.definition)


def _manifest(package: str, dependencies: Sequence[str]) -> str:
    return f"""<?xml version="1.0"?>
<package format="3">
  <name>{package}</name>
  <version>0.0.0</version>
  <description>A generated stand-in with the wire format of {package}.</description>
  <maintainer email="nobody@example.invalid">Generated</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  {"".join(f"<depend>{name}</depend>" for name in dependencies)}
  <exec_depend>rosidl_default_runtime</exec_depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
"""


def _cmake(package: str, members: Sequence[Interface], dependencies: Sequence[str], joined: bool) -> str:
    return f"""cmake_minimum_required(VERSION 3.20)
project({package})
set(CMAKE_BUILD_TYPE Release)
set(dependencies {" ".join(dependencies)})
foreach(dependency ament_cmake rosidl_default_generators ${{dependencies}})
  find_package(${{dependency}} REQUIRED)
endforeach()
rosidl_generate_interfaces({package} {" ".join(member.file for member in members)} DEPENDENCIES ${{dependencies}})
{_joined(package) if joined else ""}ament_export_dependencies(rosidl_default_runtime)
ament_package()
"""


def _joined(package: str) -> str:
    return f"""\
# Most of the time goes into parsing the same headers for each type. The other generators' files clash when joined.
foreach(part generator_py typesupport_c typesupport_cpp typesupport_fastrtps_c typesupport_fastrtps_cpp)
  if(TARGET {package}__rosidl_${{part}})
    set_target_properties({package}__rosidl_${{part}} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endforeach()
"""
