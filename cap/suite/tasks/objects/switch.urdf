<robot name="switch">
  <link name="housing">
    <visual>
      <origin xyz="0 0 0.025"/>
      <geometry><box size="0.08 0.08 0.05"/></geometry>
      <material name="yellow"><color rgba="0.92 0.8 0.12 1"/></material>
    </visual>
    <collision><origin xyz="0 0 0.025"/><geometry><box size="0.08 0.08 0.05"/></geometry></collision>
  </link>
  <link name="button">
    <visual>
      <geometry><cylinder radius="0.02" length="0.024"/></geometry>
      <material name="red"><color rgba="0.85 0.1 0.1 1"/></material>
    </visual>
    <collision><geometry><cylinder radius="0.02" length="0.024"/></geometry></collision>
  </link>
  <joint name="plunger" type="prismatic">
    <parent link="housing"/>
    <child link="button"/>
    <origin xyz="0 0 0.062"/>
    <axis xyz="0 0 -1"/>
    <limit lower="0" upper="0.015" effort="10" velocity="1"/>
  </joint>
</robot>
