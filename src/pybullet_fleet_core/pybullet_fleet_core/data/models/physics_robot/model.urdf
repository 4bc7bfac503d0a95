<?xml version="1.0"?>
<!-- A differential robot for dynamics, 0.6 x 0.52 x 0.25 m and 20 kg, facing +x. Its top is the deck and its front the bumper. The origin is on the floor, under the axle.
     The centre of mass is 0.05 m behind the axle and 0.105 m up, so the wheels bear four fifths of the weight and the caster the rest.
     The motors push with 2 x 4 N m / 0.1 m = 80 N, and the wheels' spin adds 2 kg to the mass that they accelerate. -->
<robot name="physics_robot">
  <material name="body"><color rgba="0.85 0.2 0.2 1"/></material>
  <material name="tyre"><color rgba="0.12 0.12 0.12 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="-0.05 0 0.11"/>
      <mass value="15"/>
      <inertia ixx="0.35" iyy="0.4" izz="0.7" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.15"/>
      <geometry><box size="0.6 0.52 0.2"/></geometry>
      <material name="body"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.15"/>
      <geometry><box size="0.6 0.52 0.2"/></geometry>
    </collision>
  </link>

  <!-- A wheel collides as a ball, which meets the floor in one point: it rolls smoothly and turns without scrubbing. -->
  <link name="left_wheel">
    <contact><lateral_friction value="1"/></contact>
    <inertial>
      <mass value="2"/>
      <inertia ixx="0.006" iyy="0.01" izz="0.006" ixy="0" ixz="0" iyz="0"/>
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
    <origin xyz="0 0.15 0.1"/>
    <axis xyz="0 1 0"/>
    <limit effort="4" velocity="20"/>
  </joint>

  <link name="right_wheel">
    <contact><lateral_friction value="1"/></contact>
    <inertial>
      <mass value="2"/>
      <inertia ixx="0.006" iyy="0.01" izz="0.006" ixy="0" ixz="0" iyz="0"/>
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
    <origin xyz="0 -0.15 0.1"/>
    <axis xyz="0 1 0"/>
    <limit effort="4" velocity="20"/>
  </joint>

  <!-- There is no caster ahead of the axle, where it would lift the wheels at the foot of a ramp. -->
  <link name="caster">
    <contact><lateral_friction value="0"/></contact>
    <inertial>
      <mass value="1"/>
      <inertia ixx="0.001" iyy="0.001" izz="0.001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <geometry><sphere radius="0.05"/></geometry>
      <material name="tyre"/>
    </visual>
    <collision>
      <geometry><sphere radius="0.05"/></geometry>
    </collision>
  </link>
  <joint name="caster_mount" type="fixed">
    <parent link="base_link"/>
    <child link="caster"/>
    <origin xyz="-0.25 0 0.05"/>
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
      <nominal_capacity>10</nominal_capacity>
      <charging_current>10</charging_current>
      <nominal_power>20</nominal_power>
      <mass>20</mass>
      <inertia>0.9</inertia>
      <friction_coefficient>0.03</friction_coefficient>
    </plugin>
  </gazebo>
</robot>
