<?xml version="1.0"?>
<!-- A Robotiq 2F-85 under /gripper. Its stock launch file and the UR's both claim /controller_manager. -->
<launch>
  <arg name="com_port" default="/dev/ttyUSB0"/>
  <let name="model" value="$(find-pkg-share robotiq_description)/urdf/robotiq_2f_85_gripper.urdf.xacro"/>

  <node pkg="robot_state_publisher" exec="robot_state_publisher" namespace="gripper">
    <param name="robot_description" type="str"
           value="$(command 'xacro $(var model) use_fake_hardware:=false com_port:=$(var com_port)')"/>
  </node>
  <node pkg="controller_manager" exec="ros2_control_node" namespace="gripper" output="screen">
    <param from="$(find-pkg-share caprig_bringup)/config/robotiq_controllers.yaml"/>
  </node>
  <node pkg="controller_manager" exec="spawner" namespace="gripper"
        args="joint_state_broadcaster robotiq_activation_controller robotiq_gripper_controller"/>
</launch>
