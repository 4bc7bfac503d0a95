<?xml version="1.0"?>
<!-- A filled tote, 0.4 x 0.3 x 0.2 m. The origin is in the middle of its underside. -->
<robot name="tote">
  <material name="plastic"><color rgba="0.15 0.6 0.4 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="0 0 0.1"/>
      <mass value="5"/>
      <inertia ixx="0.0542" iyy="0.0833" izz="0.104" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.1"/>
      <geometry><box size="0.4 0.3 0.2"/></geometry>
      <material name="plastic"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.1"/>
      <geometry><box size="0.4 0.3 0.2"/></geometry>
    </collision>
  </link>
</robot>
