cmake_minimum_required(VERSION 3.20)
project(pybullet_fleet_bringup NONE)

find_package(ament_cmake REQUIRED)

install(DIRECTORY config launch rviz DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  ament_add_pytest_test(bringup test TIMEOUT 600)
endif()

ament_package()
