<?xml version="1.0"?>
<!-- The gate, and with a program the executor. The arm's and the camera's drivers are started apart from it. -->
<launch>
  <arg name="cell" description="The cell file."/>
  <arg name="program" default="none" description="A certified folder, to run once on the operator's go."/>
  <arg name="speed" default="reduced" description="reduced (at most 0.25 m/s) or full."/>
  <arg name="log" default="" description="The gate's log. By default gate.jsonl in caprig's state folder."/>
  <arg name="out" default="" description="A new folder for the recording. By default under the program's."/>
  <arg name="trials" default="" description="How many times to run the program. By default once."/>

  <include file="$(dirname)/dds.launch.xml"/>
  <node exec="caprig-gate" output="screen" args="--cell=$(var cell) --speed=$(var speed) --log=$(var log)"/>
  <node exec="caprig-executor" output="screen" unless="$(equals $(var program) none)"
        args="--cell=$(var cell) --out=$(var out) --trials=$(var trials) $(var program)"/>
</launch>
