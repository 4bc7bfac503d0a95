<?xml version="1.0"?>
<!-- A differential-drive robot on two wheels and two casters. 0.6 x 0.45 x 0.3 m, facing +x. The origin is on the floor, at the turning centre. -->
<robot name="diff_robot">
  <material name="body"><color rgba="0.95 0.5 0.1 1"/></material>
  <material name="tyre"><color rgba="0.12 0.12 0.12 1"/></material>
  <material name="scanner"><color rgba="0.9 0.9 0.9 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="0 0 0.16"/>
      <mass value="25"/>
      <inertia ixx="0.37" iyy="0.83" izz="1.04" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.16"/>
      <geometry><box size="0.6 0.37 0.2"/></geometry>
      <material name="body"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.16"/>
      <geometry><box size="0.6 0.37 0.2"/></geometry>
    </collision>
    <visual>
      <origin xyz="0.2 0 0.28"/>
      <geometry><cylinder radius="0.06" length="0.04"/></geometry>
      <material name="scanner"/>
    </visual>
    <collision>
      <origin xyz="0.2 0 0.28"/>
      <geometry><cylinder radius="0.06" length="0.04"/></geometry>
    </collision>
    <visual>
      <origin xyz="0.24 0 0.04"/>
      <geometry><sphere radius="0.04"/></geometry>
      <material name="tyre"/>
    </visual>
    <collision>
      <origin xyz="0.24 0 0.04"/>
      <geometry><sphere radius="0.04"/></geometry>
      <contact><lateral_friction value="0"/></contact>
    </collision>
    <visual>
      <origin xyz="-0.24 0 0.04"/>
      <geometry><sphere radius="0.04"/></geometry>
      <material name="tyre"/>
    </visual>
    <collision>
      <origin xyz="-0.24 0 0.04"/>
      <geometry><sphere radius="0.04"/></geometry>
      <contact><lateral_friction value="0"/></contact>
    </collision>
  </link>

  <link name="left_wheel">
    <inertial>
      <mass value="1"/>
      <inertia ixx="0.0017" iyy="0.0032" izz="0.0017" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.08" length="0.04"/></geometry>
      <material name="tyre"/>
    </visual>
    <collision>
      <origin rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.08" length="0.04"/></geometry>
    </collision>
  </link>
  <joint name="left_wheel_joint" type="continuous">
    <parent link="base_link"/>
    <child link="left_wheel"/>
    <origin xyz="0 0.205 0.08"/>
    <axis xyz="0 1 0"/>
    <limit effort="20" velocity="25"/>
  </joint>

  <link name="right_wheel">
    <inertial>
      <mass value="1"/>
      <inertia ixx="0.0017" iyy="0.0032" izz="0.0017" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.08" length="0.04"/></geometry>
      <material name="tyre"/>
    </visual>
    <collision>
      <origin rpy="1.5707963267948966 0 0"/>
      <geometry><cylinder radius="0.08" length="0.04"/></geometry>
    </collision>
  </link>
  <joint name="right_wheel_joint" type="continuous">
    <parent link="base_link"/>
    <child link="right_wheel"/>
    <origin xyz="0 -0.205 0.08"/>
    <axis xyz="0 1 0"/>
    <limit effort="20" velocity="25"/>
  </joint>

  <gazebo>
    <plugin name="slotcar" filename="libslotcar.so">
      <nominal_drive_speed>1.0</nominal_drive_speed>
      <nominal_drive_acceleration>1.0</nominal_drive_acceleration>
      <nominal_turn_speed>1.5</nominal_turn_speed>
      <nominal_turn_acceleration>3.0</nominal_turn_acceleration>
      <reversible>false</reversible>
    </plugin>
  </gazebo>
</robot>
