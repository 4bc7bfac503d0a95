<?xml version="1.0"?>
<!-- A round robot that drives under a rack or a pallet and lifts it by 6 cm. 0.66 m across and 0.3 m high, facing +x. The origin is on the floor, at the turning centre. -->
<robot name="rack_lifter">
  <material name="body"><color rgba="0.95 0.5 0.1 1"/></material>
  <material name="plate"><color rgba="0.2 0.2 0.22 1"/></material>

  <link name="base_link">
    <inertial>
      <origin xyz="0 0 0.13"/>
      <mass value="90"/>
      <inertia ixx="2.96" iyy="2.96" izz="4.9" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 0.13"/>
      <geometry><cylinder radius="0.33" length="0.26"/></geometry>
      <material name="body"/>
    </visual>
    <collision>
      <origin xyz="0 0 0.13"/>
      <geometry><cylinder radius="0.33" length="0.26"/></geometry>
    </collision>
  </link>

  <link name="plate">
    <inertial>
      <origin xyz="0 0 -0.01"/>
      <mass value="10"/>
      <inertia ixx="0.204" iyy="0.204" izz="0.392" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0 0 -0.01"/>
      <geometry><cylinder radius="0.28" length="0.1"/></geometry>
      <material name="plate"/>
    </visual>
    <collision>
      <origin xyz="0 0 -0.01"/>
      <geometry><cylinder radius="0.28" length="0.1"/></geometry>
    </collision>
  </link>
  <joint name="lift" type="prismatic">
    <parent link="base_link"/>
    <child link="plate"/>
    <origin xyz="0 0 0.26"/>
    <axis xyz="0 0 1"/>
    <limit lower="0" upper="0.06" effort="6000" velocity="0.06"/>
  </joint>

  <gazebo>
    <plugin name="slotcar" filename="libslotcar.so">
      <nominal_drive_speed>1.5</nominal_drive_speed>
      <nominal_drive_acceleration>1.0</nominal_drive_acceleration>
      <max_drive_acceleration>2.0</max_drive_acceleration>
      <nominal_turn_speed>1.5</nominal_turn_speed>
      <nominal_turn_acceleration>3.0</nominal_turn_acceleration>
      <reversible>true</reversible>
      <nominal_voltage>24</nominal_voltage>
      <nominal_capacity>30</nominal_capacity>
      <charging_current>60</charging_current>
      <nominal_power>60</nominal_power>
      <mass>100</mass>
      <inertia>5.3</inertia>
      <friction_coefficient>0.03</friction_coefficient>
    </plugin>
  </gazebo>
</robot>
