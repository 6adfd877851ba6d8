<?xml version="1.0"?>
<!-- Universal Robots UR5e: published kinematics, limits and masses, with primitives round each link. -->
<robot name="ur5e">
  <link name="base_link"/>
  <link name="base_link_inertia">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="4"/>
      <inertia ixx="0.00443" iyy="0.00443" izz="0.0072" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 0 0.0495" rpy="0 0 0"/>
      <geometry><cylinder radius="0.076" length="0.1"/></geometry>
    </collision>
  </link>
  <link name="shoulder_link">
    <inertial>
      <origin xyz="0 -0.0019 -0.0256"/>
      <mass value="3.761"/>
      <inertia ixx="0.0103" iyy="0.0103" izz="0.00666" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0 -0.0085 -0.0021" rpy="0 1.909 1.569"/>
      <geometry><capsule radius="0.083" length="0.018"/></geometry>
    </collision>
  </link>
  <link name="upper_arm_link">
    <inertial>
      <origin xyz="-0.2125 0 0.1134"/>
      <mass value="8.058"/>
      <inertia ixx="0.0151" iyy="0.134" izz="0.134" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="-0.4041 0 0.1266" rpy="0 3.133 -1.859"/>
      <geometry><capsule radius="0.081" length="0.093"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.2209 0 0.1326" rpy="0 1.588 3.142"/>
      <geometry><capsule radius="0.09" length="0.239"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.0206 0.0002 0.132" rpy="0 3.136 -1.371"/>
      <geometry><capsule radius="0.082" length="0.078"/></geometry>
    </collision>
  </link>
  <link name="forearm_link">
    <inertial>
      <origin xyz="-0.2422 0 0.0265"/>
      <mass value="2.846"/>
      <inertia ixx="0.0041" iyy="0.0312" izz="0.0312" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="-0.374 0.0001 0.0131" rpy="0 0.007 -0.015"/>
      <geometry><capsule radius="0.058" length="0.065"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.201 0 0.0167" rpy="0 1.518 -0.001"/>
      <geometry><capsule radius="0.066" length="0.241"/></geometry>
    </collision>
    <collision>
      <origin xyz="-0.033 0.0003 0.0291" rpy="0 1.755 -3.131"/>
      <geometry><capsule radius="0.067" length="0.062"/></geometry>
    </collision>
  </link>
  <link name="wrist_1_link">
    <inertial>
      <origin xyz="0 -0.0163 -0.0018"/>
      <mass value="1.37"/>
      <inertia ixx="0.00256" iyy="0.00256" izz="0.00219" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0.0001 -0.0005 -0.0113" rpy="0 3.058 1.432"/>
      <geometry><capsule radius="0.065" length="0.021"/></geometry>
    </collision>
  </link>
  <link name="wrist_2_link">
    <inertial>
      <origin xyz="0 0.0163 -0.0018"/>
      <mass value="1.3"/>
      <inertia ixx="0.00256" iyy="0.00256" izz="0.00219" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0.0001 0.0017 -0.0104" rpy="0 1.526 1.52"/>
      <geometry><capsule radius="0.053" length="0.057"/></geometry>
    </collision>
  </link>
  <link name="wrist_3_link">
    <inertial>
      <origin xyz="0 0 -0.0012"/>
      <mass value="0.365"/>
      <inertia ixx="9.9e-05" iyy="9.9e-05" izz="0.000132" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision>
      <origin xyz="0.0001 -0.0027 -0.0228" rpy="0 0 0"/>
      <geometry><cylinder radius="0.042" length="0.046"/></geometry>
    </collision>
  </link>
  <link name="tool0"/>
  <joint name="base_link-base_link_inertia" type="fixed">
    <parent link="base_link"/>
    <child link="base_link_inertia"/>
    <origin xyz="0 0 0" rpy="0 0 3.14159265"/>
  </joint>
  <joint name="shoulder_pan_joint" type="revolute">
    <parent link="base_link_inertia"/>
    <child link="shoulder_link"/>
    <origin xyz="0 0 0.1625" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.28318" upper="6.28318" effort="150" velocity="3.14159"/>
  </joint>
  <joint name="shoulder_lift_joint" type="revolute">
    <parent link="shoulder_link"/>
    <child link="upper_arm_link"/>
    <origin xyz="0 0 0" rpy="1.57079633 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.28318" upper="6.28318" effort="150" velocity="3.14159"/>
  </joint>
  <joint name="elbow_joint" type="revolute">
    <parent link="upper_arm_link"/>
    <child link="forearm_link"/>
    <origin xyz="-0.425 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.14159" upper="3.14159" effort="150" velocity="3.14159"/>
  </joint>
  <joint name="wrist_1_joint" type="revolute">
    <parent link="forearm_link"/>
    <child link="wrist_1_link"/>
    <origin xyz="-0.3922 0 0.1333" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.28318" upper="6.28318" effort="28" velocity="3.14159"/>
  </joint>
  <joint name="wrist_2_joint" type="revolute">
    <parent link="wrist_1_link"/>
    <child link="wrist_2_link"/>
    <origin xyz="0 -0.0997 0" rpy="1.57079633 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.28318" upper="6.28318" effort="28" velocity="3.14159"/>
  </joint>
  <joint name="wrist_3_joint" type="revolute">
    <parent link="wrist_2_link"/>
    <child link="wrist_3_link"/>
    <origin xyz="0 0.0996 0" rpy="-1.57079633 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-6.28318" upper="6.28318" effort="28" velocity="3.14159"/>
  </joint>
  <joint name="wrist_3-tool0" type="fixed">
    <parent link="wrist_3_link"/>
    <child link="tool0"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
  </joint>
</robot>
