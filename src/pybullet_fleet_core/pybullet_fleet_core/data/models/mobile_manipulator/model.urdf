<?xml version="1.0"?>
<!-- The four-joint arm on a differential base of 0.7 x 0.5 x 0.5 m, facing +x. The origin is on the floor, at the turning centre, under the arm. -->
<robot name="mobile_manipulator">
  <material name="body"><color rgba="0.55 0.3 0.75 1"/></material>
  <material name="arm"><color rgba="0.9 0.9 0.9 1"/></material>
  <material name="joint"><color rgba="0.2 0.2 0.22 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="0 0 0.25"/>
      <mass value="60"/>
      <inertia ixx="2.5" iyy="3.7" izz="3.7" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.25"/>
      <geometry><box size="0.7 0.5 0.5"/></geometry>
      <material name="body"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.25"/>
      <geometry><box size="0.7 0.5 0.5"/></geometry>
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

  <gazebo>
    <plugin name="slotcar" filename="libslotcar.so">
      <nominal_drive_speed>1.0</nominal_drive_speed>
      <nominal_drive_acceleration>1.0</nominal_drive_acceleration>
      <max_drive_acceleration>2.0</max_drive_acceleration>
      <nominal_turn_speed>1.5</nominal_turn_speed>
      <nominal_turn_acceleration>3.0</nominal_turn_acceleration>
      <reversible>true</reversible>
      <nominal_voltage>24</nominal_voltage>
      <nominal_capacity>30</nominal_capacity>
      <charging_current>40</charging_current>
      <nominal_power>80</nominal_power>
      <mass>72</mass>
      <inertia>4</inertia>
      <friction_coefficient>0.03</friction_coefficient>
    </plugin>
  </gazebo>
</robot>
