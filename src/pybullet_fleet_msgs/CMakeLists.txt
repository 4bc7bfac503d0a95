cmake_minimum_required(VERSION 3.20)
project(pybullet_fleet_msgs)

find_package(ament_cmake REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

rosidl_generate_interfaces(${PROJECT_NAME}
  action/MoveAction.action
  msg/Collision.msg
  msg/Collisions.msg
  msg/Contact.msg
  msg/Contacts.msg
  msg/ErrorCode.msg
  msg/FleetPoses.msg
  msg/MoveGoal.msg
  msg/MoveResult.msg
  msg/MoveResults.msg
  msg/Robot.msg
  msg/Robots.msg
  srv/LoadSnapshot.srv
  srv/MoveMany.srv
  srv/Remove.srv
  srv/SaveSnapshot.srv
  srv/SetCharge.srv
  srv/SetFault.srv
  srv/Spawn.srv
  DEPENDENCIES builtin_interfaces geometry_msgs std_msgs
)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
