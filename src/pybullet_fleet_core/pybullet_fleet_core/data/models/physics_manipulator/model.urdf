<?xml version="1.0"?>
<!-- The four-joint arm on a wheeled base for dynamics, 0.7 x 0.62 x 0.5 m and 150 kg in all, facing +x. The origin is on the floor, under the axle and the arm.
     The battery lies low, between the wheels and the casters. Tipping forward takes 197 N m, and the arm with 5 kg at full reach pulls with 103 N m.
     The motors push with 2 x 15 N m / 0.1 m = 300 N. -->
<robot name="physics_manipulator">
  <material name="body"><color rgba="0.85 0.2 0.2 1"/></material>
  <material name="arm"><color rgba="0.9 0.9 0.9 1"/></material>
  <material name="joint"><color rgba="0.2 0.2 0.22 1"/></material>
  <material name="tyre"><color rgba="0.12 0.12 0.12 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="-0.15 0 0.15"/>
      <mass value="130"/>
      <inertia ixx="4.5" iyy="3.5" izz="6" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.275"/>
      <geometry><box size="0.7 0.62 0.45"/></geometry>
      <material name="body"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.275"/>
      <geometry><box size="0.7 0.62 0.45"/></geometry>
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

  <!-- A wheel collides as a ball, which meets the floor in one point: it rolls smoothly and turns without scrubbing. -->
  <link name="left_wheel">
    <contact><lateral_friction value="1"/></contact>
    <inertial>
      <mass value="3"/>
      <inertia ixx="0.009" iyy="0.015" izz="0.009" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <geometry><sphere radius="0.1"/></geometry>
      <material name="tyre"/>
    </visual>
    <collision>
      <geometry><sphere radius="0.1"/></geometry>
    </collision>
  </link>
  <joint name="left_wheel_joint" type="continuous">
    <parent link="base_link"/>
    <child link="left_wheel"/>
    <origin xyz="0 0.2 0.1"/>
    <axis xyz="0 1 0"/>
    <limit effort="15" velocity="20"/>
  </joint>

  <link name="right_wheel">
    <contact><lateral_friction value="1"/></contact>
    <inertial>
      <mass value="3"/>
      <inertia ixx="0.009" iyy="0.015" izz="0.009" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <geometry><sphere radius="0.1"/></geometry>
      <material name="tyre"/>
    </visual>
    <collision>
      <geometry><sphere radius="0.1"/></geometry>
    </collision>
  </link>
  <joint name="right_wheel_joint" type="continuous">
    <parent link="base_link"/>
    <child link="right_wheel"/>
    <origin xyz="0 -0.2 0.1"/>
    <axis xyz="0 1 0"/>
    <limit effort="15" velocity="20"/>
  </joint>

  <!-- There is no caster ahead of the axle, where it would lift the wheels at the foot of a ramp. -->
  <link name="casters">
    <contact><lateral_friction value="0"/></contact>
    <inertial>
      <mass value="2"/>
      <inertia ixx="0.082" iyy="0.002" izz="0.082" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0.2 0"/>
      <geometry><sphere radius="0.05"/></geometry>
      <material name="tyre"/>
    </visual>
    <collision>
      <origin xyz="0 0.2 0"/>
      <geometry><sphere radius="0.05"/></geometry>
    </collision>
    <visual>
      <origin xyz="0 -0.2 0"/>
      <geometry><sphere radius="0.05"/></geometry>
      <material name="tyre"/>
    </visual>
    <collision>
      <origin xyz="0 -0.2 0"/>
      <geometry><sphere radius="0.05"/></geometry>
    </collision>
  </link>
  <joint name="caster_mount" type="fixed">
    <parent link="base_link"/>
    <child link="casters"/>
    <origin xyz="-0.3 0 0.05"/>
  </joint>

  <gazebo>
    <plugin name="slotcar" filename="libslotcar.so">
      <nominal_drive_speed>1.0</nominal_drive_speed>
      <nominal_drive_acceleration>1.0</nominal_drive_acceleration>
      <max_drive_acceleration>1.5</max_drive_acceleration>
      <nominal_turn_speed>1.5</nominal_turn_speed>
      <nominal_turn_acceleration>3.0</nominal_turn_acceleration>
      <reversible>true</reversible>
      <nominal_voltage>24</nominal_voltage>
      <nominal_capacity>30</nominal_capacity>
      <charging_current>40</charging_current>
      <nominal_power>80</nominal_power>
      <mass>150</mass>
      <inertia>9.5</inertia>
      <friction_coefficient>0.03</friction_coefficient>
    </plugin>
  </gazebo>
</robot>
