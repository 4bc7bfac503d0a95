<?xml version="1.0"?>
<!-- An arm with four joints and a suction cup, bolted down on a pedestal. It stands upright with every joint at zero, and reaches 1.17 m from its shoulder, which is 0.6 m up. The origin is on the floor. -->
<robot name="arm">
  <material name="body"><color rgba="0.2 0.45 0.85 1"/></material>
  <material name="arm"><color rgba="0.9 0.9 0.9 1"/></material>
  <material name="joint"><color rgba="0.2 0.2 0.22 1"/></material>

  <link name="world"/>
  <joint name="fleetsim_anchor" type="fixed">
    <parent link="world"/>
    <child link="base_link"/>
    <origin xyz="0 0 0"/>
  </joint>

  <link name="base_link">
    <inertial>
      <origin xyz="0 0 0.25"/>
      <mass value="30"/>
      <inertia ixx="0.794" iyy="0.794" izz="0.337" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.25"/>
      <geometry><cylinder radius="0.15" length="0.5"/></geometry>
      <material name="body"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.25"/>
      <geometry><cylinder radius="0.15" length="0.5"/></geometry>
    </collision>
  </link>

  <link name="turret">
    <inertial>
      <origin xyz="0 0 0.06"/>
      <mass value="4"/>
      <inertia ixx="0.0112" iyy="0.0112" izz="0.0128" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.06"/>
      <geometry><cylinder radius="0.08" length="0.12"/></geometry>
      <material name="joint"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.06"/>
      <geometry><cylinder radius="0.08" length="0.12"/></geometry>
    </collision>
  </link>
  <joint name="waist" type="revolute">
    <parent link="base_link"/>
    <child link="turret"/>
    <origin xyz="0 0 0.5"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.2" upper="3.2" effort="150" velocity="1.5"/>
  </joint>

  <link name="upper_arm">
    <inertial>
      <origin xyz="0 0 0.275"/>
      <mass value="4"/>
      <inertia ixx="0.103" iyy="0.103" izz="0.00405" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.275"/>
      <geometry><cylinder radius="0.045" length="0.55"/></geometry>
      <material name="arm"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.275"/>
      <geometry><cylinder radius="0.045" length="0.55"/></geometry>
    </collision>
  </link>
  <joint name="shoulder" type="revolute">
    <parent link="turret"/>
    <child link="upper_arm"/>
    <origin xyz="0 0 0.1"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.9" upper="1.9" effort="150" velocity="1.5"/>
  </joint>

  <link name="forearm">
    <inertial>
      <origin xyz="0 0 0.25"/>
      <mass value="3"/>
      <inertia ixx="0.0634" iyy="0.0634" izz="0.00184" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.25"/>
      <geometry><cylinder radius="0.035" length="0.5"/></geometry>
      <material name="arm"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.25"/>
      <geometry><cylinder radius="0.035" length="0.5"/></geometry>
    </collision>
  </link>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/>
    <child link="forearm"/>
    <origin xyz="0 0 0.55"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.7" upper="2.7" effort="100" velocity="1.5"/>
  </joint>

  <link name="hand">
    <inertial>
      <origin xyz="0 0 0.06"/>
      <mass value="1"/>
      <inertia ixx="0.0016" iyy="0.0016" izz="0.0008" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.06"/>
      <geometry><cylinder radius="0.04" length="0.12"/></geometry>
      <material name="joint"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.06"/>
      <geometry><cylinder radius="0.04" length="0.12"/></geometry>
    </collision>
  </link>
  <joint name="wrist" type="revolute">
    <parent link="forearm"/>
    <child link="hand"/>
    <origin xyz="0 0 0.5"/>
    <axis xyz="0 1 0"/>
    <limit lower="-2.4" upper="2.4" effort="30" velocity="2"/>
  </joint>

  <!-- The face of the suction cup. Its z axis points out of the hand. -->
  <link name="tool"/>
  <joint name="tool_mount" type="fixed">
    <parent link="hand"/>
    <child link="tool"/>
    <origin xyz="0 0 0.12"/>
  </joint>
</robot>
