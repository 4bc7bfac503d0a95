<robot name="tugger">
  <link name="base_link">
    <collision>
      <origin xyz="0 0 0.2"/>
      <geometry><box size="0.8 0.5 0.4"/></geometry>
    </collision>
  </link>
  <gazebo>
    <plugin name="slotcar" filename="libslotcar.so">
      <nominal_drive_speed>1.5</nominal_drive_speed>
      <nominal_drive_acceleration>0.5</nominal_drive_acceleration>
    </plugin>
  </gazebo>
</robot>
