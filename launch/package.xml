<?xml version="1.0"?>
<package format="3">
  <name>caprig_bringup</name>
  <version>0.3.0</version>
  <description>Launch files and cell files for caprig, whose nodes are installed with pip.</description>
  <maintainer email="caprig@example.invalid">caprig</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <exec_depend>control_msgs</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>launch_xml</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>trajectory_msgs</exec_depend>
  <export><build_type>ament_cmake</build_type></export>
</package>
