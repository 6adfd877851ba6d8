<?xml version="1.0"?>
<!-- UFACTORY xArm 6: published kinematics, limits and masses, with primitives round each link. -->
<robot name="xarm6">
  <link name="link_base">
    <inertial>
      <origin xyz="0 0 0.091"/>
      <mass value="2.7"/>
      <inertia ixx="0.00495" iyy="0.00494" izz="0.00222" ixy="-3e-06" ixz="1.3e-05" iyz="2e-06"/>
    </inertial>
    <collision>
      <origin xyz="-0.0147 0 0.0774" rpy="0 0 0"/>
      <geometry><cylinder radius="0.081" length="0.155"/></geometry>
    </collision>
  </link>
  <link name="link1">
    <inertial>
      <origin xyz="-0.002 0.0269 -0.0133"/>
      <mass value="2.16"/>
      <inertia ixx="0.00539" iyy="0.0049" izz="0.00312" ixy="1.1e-05" ixz="2e-06" iyz="0.000793"/>
    </inertial>
    <collision>
      <origin xyz="-0.0001 0.0086 -0.027" rpy="0 0.304 1.563"/>
      <geometry><capsule radius="0.076" length="0.057"/></geometry>
    </collision>
  </link>
  <link name="link2">
    <inertial>
      <origin xyz="0.0353 -0.214 0.0339"/>
      <mass value="1.71"/>
      <inertia ixx="0.0249" iyy="0.00485" izz="0.0239" ixy="-0.00431" ixz="-0.000678" iyz="0.00457"/>
    </inertial>
    <collision>
      <origin xyz="0.0343 -0.2719 -0.0017" rpy="0 1.277 -0.591"/>
      <geometry><capsule radius="0.076" length="0.048"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0007 -0.1221 0.0234" rpy="0 2.375 -1.535"/>
      <geometry><capsule radius="0.077" length="0.073"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0005 -0.0487 0.0661" rpy="0 2.325 -1.591"/>
      <geometry><capsule radius="0.062" length="0.119"/></geometry>
    </collision>
  </link>
  <link name="link3">
    <inertial>
      <origin xyz="0.0678 0.1075 0.0146"/>
      <mass value="1.384"/>
      <inertia ixx="0.00537" iyy="0.00324" izz="0.00502" ixy="0.00142" ixz="-0.000921" iyz="-0.00169"/>
    </inertial>
    <collision>
      <origin xyz="0.0515 0.0417 0.0591" rpy="0 2.213 0.739"/>
      <geometry><capsule radius="0.066" length="0.127"/></geometry>
    </collision>
    <collision>
      <origin xyz="0.0687 0.1069 0.0292" rpy="0 2.639 0.977"/>
      <geometry><capsule radius="0.066" length="0.068"/></geometry>
    </collision>
  </link>
  <link name="link4">
    <inertial>
      <origin xyz="-0.0002 0.0258 -0.0254"/>
      <mass value="1.115"/>
      <inertia ixx="0.00439" iyy="0.00401" izz="0.0011" ixy="5e-05" ixz="1.4e-05" iyz="0.000453"/>
    </inertial>
    <collision>
      <origin xyz="-0.0002 0.0238 -0.1282" rpy="0 2.461 -1.565"/>
      <geometry><capsule radius="0.046" length="0.076"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0001 0.0468 -0.0235" rpy="0 0.376 -1.559"/>
      <geometry><capsule radius="0.051" length="0.051"/></geometry>
    </collision>
  </link>
  <link name="link5">
    <inertial>
      <origin xyz="0.0543 0.0178 0.0054"/>
      <mass value="1.275"/>
      <inertia ixx="0.0012" iyy="0.00229" izz="0.00269" ixy="0.000492" ixz="-0.000391" iyz="-0.000123"/>
    </inertial>
    <collision>
      <origin xyz="0.0472 0.0131 0.0089" rpy="0 1.28 -2.886"/>
      <geometry><capsule radius="0.062" length="0.062"/></geometry>
    </collision>
  </link>
  <link name="link6">
    <inertial>
      <origin xyz="0 0.0006 -0.0095"/>
      <mass value="0.11"/>
      <inertia ixx="4.5e-05" iyy="4.8e-05" izz="8e-05" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 -0.0071 -0.014" rpy="0 0 0"/>
      <geometry><cylinder radius="0.045" length="0.029"/></geometry>
    </collision>
  </link>
  <link name="link_eef"/>
  <joint name="joint1" type="revolute">
    <parent link="link_base"/>
    <child link="link1"/>
    <origin xyz="0 0 0.267" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.28318" upper="6.28318" effort="50" velocity="3.14"/>
  </joint>
  <joint name="joint2" type="revolute">
    <parent link="link1"/>
    <child link="link2"/>
    <origin xyz="0 0 0" rpy="-1.57079633 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.059" upper="2.0944" effort="50" velocity="3.14"/>
  </joint>
  <joint name="joint3" type="revolute">
    <parent link="link2"/>
    <child link="link3"/>
    <origin xyz="0.0535 -0.2845 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.927" upper="0.19198" effort="32" velocity="3.14"/>
  </joint>
  <joint name="joint4" type="revolute">
    <parent link="link3"/>
    <child link="link4"/>
    <origin xyz="0.0775 0.3425 0" rpy="-1.57079633 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.28318" upper="6.28318" effort="32" velocity="3.14"/>
  </joint>
  <joint name="joint5" type="revolute">
    <parent link="link4"/>
    <child link="link5"/>
    <origin xyz="0 0 0" rpy="1.57079633 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-1.69297" upper="3.14159" effort="32" velocity="3.14"/>
  </joint>
  <joint name="joint6" type="revolute">
    <parent link="link5"/>
    <child link="link6"/>
    <origin xyz="0.076 0.097 0" rpy="-1.57079633 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.28318" upper="6.28318" effort="20" velocity="3.14"/>
  </joint>
  <joint name="joint_eef" type="fixed">
    <parent link="link6"/>
    <child link="link_eef"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
  </joint>
</robot>
