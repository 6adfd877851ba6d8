<mujoco model="chest of drawers">
  <!-- It opens towards +x. The plinth leaves room for a hand at the lower handle. -->
  <default>
    <geom type="box" rgba="0.8 0.76 0.66 1" density="600"/>
    <default class="frame"><geom rgba="0.45 0.3 0.2 1"/></default>
    <default class="handle"><geom rgba="0.15 0.15 0.17 1"/></default>
    <joint type="slide" axis="1 0 0" range="0 0.13"/>
  </default>
  <worldbody>
    <body name="chest">
      <geom class="frame" pos="0 0 -0.015" size="0.08 0.1 0.045"/>
      <geom class="frame" pos="0 0 0.183" size="0.08 0.1 0.005"/>
      <geom class="frame" pos="-0.076 0 0.104" size="0.004 0.1 0.074"/>
      <geom class="frame" pos="0 0.096 0.104" size="0.08 0.004 0.074"/>
      <geom class="frame" pos="0 -0.096 0.104" size="0.08 0.004 0.074"/>
      <body name="top" pos="0.005 0 0.141">
        <joint name="top_slide"/>
        <geom pos="0 0 -0.032" size="0.074 0.089 0.003"/>
        <geom pos="0.072 0 0" size="0.004 0.089 0.035"/>
        <geom pos="-0.071 0 -0.005" size="0.003 0.089 0.03"/>
        <geom pos="0 0.086 -0.005" size="0.074 0.003 0.03"/>
        <geom pos="0 -0.086 -0.005" size="0.074 0.003 0.03"/>
        <geom class="handle" type="cylinder" fromto="0.112 -0.045 0 0.112 0.045 0" size="0.006"/>
        <geom class="handle" pos="0.092 0.04 0" size="0.016 0.004 0.004"/>
        <geom class="handle" pos="0.092 -0.04 0" size="0.016 0.004 0.004"/>
      </body>
      <body name="bottom" pos="0.005 0 0.068">
        <joint name="bottom_slide"/>
        <geom pos="0 0 -0.032" size="0.074 0.089 0.003"/>
        <geom pos="0.072 0 0" size="0.004 0.089 0.035"/>
        <geom pos="-0.071 0 -0.005" size="0.003 0.089 0.03"/>
        <geom pos="0 0.086 -0.005" size="0.074 0.003 0.03"/>
        <geom pos="0 -0.086 -0.005" size="0.074 0.003 0.03"/>
        <geom class="handle" type="cylinder" fromto="0.112 -0.045 0 0.112 0.045 0" size="0.006"/>
        <geom class="handle" pos="0.092 0.04 0" size="0.016 0.004 0.004"/>
        <geom class="handle" pos="0.092 -0.04 0" size="0.016 0.004 0.004"/>
      </body>
    </body>
  </worldbody>
</mujoco>
