<?xml version="1.0"?>
<!-- A mobile rack, 0.9 m square and 1.8 m high, with its goods. Its legs are 0.82 m apart and 0.32 m high, so a lifter enters from any side. The origin is on the floor, in the middle. -->
<robot name="rack">
  <material name="shelves"><color rgba="0.9 0.75 0.2 1"/></material>
  <material name="steel"><color rgba="0.35 0.4 0.5 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="0 0 1.06"/>
      <mass value="150"/>
      <inertia ixx="37.5" iyy="37.5" izz="20.2" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 1.06"/>
      <geometry><box size="0.9 0.9 1.48"/></geometry>
      <material name="shelves"/>
    </visual>
    <collision>
      <origin xyz="0 0 1.06"/>
      <geometry><box size="0.9 0.9 1.48"/></geometry>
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
