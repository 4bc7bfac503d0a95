<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>pybullet_fleet_core</name>
  <version>0.1.0</version>
  <description>A simulator for fleets of mobile robots, with a C++ kernel. It needs no ROS.</description>
  <maintainer email="maintainers@users.noreply.afleet.example">Afleet maintainers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>

  <build_depend>pybind11-dev</build_depend>
  <build_depend>python3-dev</build_depend>

  <!-- For recordings. rosdep has no key for mcap alone; this one brings it, and zstandard. -->
  <exec_depend>mcap-ros2-support</exec_depend>
  <exec_depend>py_trees</exec_depend>
  <exec_depend>python3-collada-pip</exec_depend>
  <exec_depend>python3-jsonschema</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <!-- For dynamic bodies only. -->
  <exec_depend>python3-pybullet-pip</exec_depend>
  <exec_depend>python3-rich</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-trimesh-pip</exec_depend>
  <exec_depend>python3-yaml</exec_depend>

  <test_depend>ament_cmake_pytest</test_depend>
  <test_depend>python3-matplotlib</test_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend>python3-rosbags-pip</test_depend>
  <test_depend>python3-yourdfpy-pip</test_depend>
  <test_depend>xacro</test_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
