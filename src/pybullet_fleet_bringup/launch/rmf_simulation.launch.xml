<?xml version="1.0"?>
<!-- Include this in place of rmf_demos_gz/simulation.launch.xml. -->
<launch>
  <!-- The group keeps these defaults from overriding arguments that the including file declares later. -->
  <group>
    <arg name="map_name" default="" description="Runs maps/NAME/NAME.world of map_package."/>
    <arg name="map_package" default="rmf_demos_maps" description="The package that holds the maps."/>
    <arg name="world" default=""
         description="A world file to run instead. Without map_name, it can also be a name from `fleetsim list`."/>
    <arg name="real_time_factor" default="1.0"
         description="Seconds of simulation time per second of wall time. 0: as fast as it can."/>
    <arg name="record" default="" description="An MCAP file to record the run to."/>
    <arg name="headless" default="false" description="Whether to do without RViz."/>
    <arg name="use_crowdsim" default="0" description="Crowds are not simulated, so 1 gives a warning."/>
    <arg name="gazebo_version" default="8" description="Has no effect."/>
    <arg name="sim_update_rate" default="100" description="Has no effect."/>

    <include file="$(find-pkg-share pybullet_fleet_bringup)/launch/include/rmf_processes.py"/>
  </group>
</launch>
