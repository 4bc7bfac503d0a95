<?xml version="1.0"?>
<!-- A pallet on legs, 0.9 m square and 0.4 m high. The legs are 0.82 m apart and 0.32 m high, so a lifter enters from any side. The origin is on the floor, in the middle. -->
<robot name="pallet">
  <material name="wood"><color rgba="0.72 0.55 0.35 1"/></material>
  <material name="steel"><color rgba="0.35 0.4 0.5 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="0 0 0.36"/>
      <mass value="25"/>
      <inertia ixx="1.7" iyy="1.7" izz="3.38" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.36"/>
      <geometry><box size="0.9 0.9 0.08"/></geometry>
      <material name="wood"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.36"/>
      <geometry><box size="0.9 0.9 0.08"/></geometry>
    </collision>
    <visual>
      <origin xyz="0.43 0.43 0.16"/>
      <geometry><box size="0.04 0.04 0.32"/></geometry>
      <material name="steel"/>
    </visual>
    <collision>
      <origin xyz="0.43 0.43 0.16"/>
      <geometry><box size="0.04 0.04 0.32"/></geometry>
    </collision>
    <visual>
      <origin xyz="0.43 -0.43 0.16"/>
      <geometry><box size="0.04 0.04 0.32"/></geometry>
      <material name="steel"/>
    </visual>
    <collision>
      <origin xyz="0.43 -0.43 0.16"/>
      <geometry><box size="0.04 0.04 0.32"/></geometry>
    </collision>
    <visual>
      <origin xyz="-0.43 0.43 0.16"/>
      <geometry><box size="0.04 0.04 0.32"/></geometry>
      <material name="steel"/>
    </visual>
    <collision>
      <origin xyz="-0.43 0.43 0.16"/>
      <geometry><box size="0.04 0.04 0.32"/></geometry>
    </collision>
    <visual>
      <origin xyz="-0.43 -0.43 0.16"/>
      <geometry><box size="0.04 0.04 0.32"/></geometry>
      <material name="steel"/>
    </visual>
    <collision>
      <origin xyz="-0.43 -0.43 0.16"/>
      <geometry><box size="0.04 0.04 0.32"/></geometry>
    </collision>
  </link>
</robot>
