<?xml version="1.0"?>
<!-- An installed site of rmf_demos and the simulator, on simulation time. Further arguments reach the site. -->
<launch>
  <arg name="map_name" default="office" description="The site: rmf_demos has a NAME.launch.xml for each."/>
  <arg name="real_time_factor" default="1.0"
       description="Seconds of simulation time per second of wall time. 0: as fast as it can."/>
  <arg name="record" default="" description="An MCAP file to record the run to."/>
  <arg name="headless" default="false" description="Whether to do without RViz, both Open-RMF's and ours."/>

  <!-- The site is first: if it is not installed, the launch fails at once, and would leave the simulator running. -->
  <include file="$(find-pkg-share rmf_demos)/$(var map_name).launch.xml">
    <arg name="use_sim_time" value="true"/>
  </include>

  <group>
    <!-- The one site that has no map of its own. -->
    <let name="map_name" value="office" if="$(equals $(var map_name) office_mock_traffic_light)"/>
    <include file="$(find-pkg-share pybullet_fleet_bringup)/launch/rmf_simulation.launch.xml"/>
  </group>
</launch>
