<?xml version="1.0"?>
<!-- The same as cell.launch.xml, with a simulated cell in place of the drivers. -->
<launch>
  <arg name="cell" default="$(find-pkg-share caprig_bringup)/config/fr3.yaml" description="The cell file."/>
  <arg name="scene" default="default" description="A scene's name or file."/>
  <arg name="seed" default="0" description="Of the layout."/>
  <arg name="engine" default="mujoco" description="mujoco or pybullet."/>
  <arg name="image_scale" default="1" description="2 gives 640x480 images, as calibration needs."/>
  <arg name="board" default="false" description="A calibration board in place of the scene."/>
  <arg name="fault" default="none"
       description="none, reject, hang, early-success, error, freeze-joints, lose-camera or mute-gripper."/>
  <arg name="speed_slider" default="100" description="In percent. The gate arms only at 100."/>
  <arg name="depth_encoding" default="16UC1" description="16UC1 or 32FC1."/>
  <arg name="joint_order" default="plain" description="plain, shuffled or split."/>

  <!-- Its names are those of real drivers, so it must not be heard on the lab's network. -->
  <set_env name="ROS_AUTOMATIC_DISCOVERY_RANGE" value="LOCALHOST"/>
  <include file="$(dirname)/dds.launch.xml"/>

  <node exec="caprig-sim-cell" output="screen" on_exit="shutdown"
        args="--cell=$(var cell) --scene=$(var scene) --seed=$(var seed) --engine=$(var engine)
              --image-scale=$(var image_scale) --board=$(var board)">
    <param name="fault" value="$(var fault)" type="str"/>
    <param name="speed_slider" value="$(var speed_slider)" type="float"/>
    <param name="depth_encoding" value="$(var depth_encoding)" type="str"/>
    <param name="joint_order" value="$(var joint_order)" type="str"/>
  </node>

  <!-- It also takes program, speed, log, out and trials. -->
  <include file="$(dirname)/cell.launch.xml">
    <arg name="cell" value="$(var cell)"/>
  </include>
</launch>
