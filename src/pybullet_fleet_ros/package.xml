<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>pybullet_fleet_ros</name>
  <version>0.1.0</version>
  <description>The ROS 2 node of the fleet simulator.</description>
  <maintainer email="maintainers@users.noreply.afleet.example">Afleet maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>action_msgs</exec_depend>
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>pybullet_fleet_core</exec_depend>
  <exec_depend>pybullet_fleet_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <test_depend>python3-pytest</test_depend>
  <!-- The node runs without these, and whoever has Open-RMF has them. -->
  <test_depend>rmf_building_map_msgs</test_depend>
  <test_depend>rmf_dispenser_msgs</test_depend>
  <test_depend>rmf_door_msgs</test_depend>
  <test_depend>rmf_fleet_msgs</test_depend>
  <test_depend>rmf_ingestor_msgs</test_depend>
  <test_depend>rmf_lift_msgs</test_depend>
  <!-- It runs without these too, and then lacks the endpoints that need them. -->
  <test_depend>control_msgs</test_depend>
  <test_depend>nav2_msgs</test_depend>
  <test_depend>simulation_interfaces</test_depend>
  <test_depend>trajectory_msgs</test_depend>
  <test_depend>tf2_ros_py</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
