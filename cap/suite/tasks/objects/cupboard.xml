<mujoco model="cupboard">
  <!-- It opens towards +x. -->
  <default><geom type="box" rgba="0.62 0.45 0.28 1" density="600"/></default>
  <worldbody>
    <body name="cupboard">
      <geom pos="0 0 0.02" size="0.08 0.12 0.02"/>
      <geom pos="0 0 0.214" size="0.08 0.12 0.006"/>
      <geom pos="-0.074 0 0.124" size="0.006 0.12 0.084"/>
      <geom pos="0 0.114 0.124" size="0.08 0.006 0.084"/>
      <geom pos="0 -0.114 0.124" size="0.08 0.006 0.084"/>
      <body name="door" pos="0.088 0.12 0.12">
        <joint name="hinge" axis="0 0 1" range="0 100"/>
        <geom pos="0 -0.12 0" size="0.006 0.12 0.1" rgba="0.85 0.8 0.68 1"/>
        <geom type="cylinder" pos="0.046 -0.205 0.03" size="0.007 0.05" rgba="0.2 0.2 0.22 1"/>
        <geom pos="0.024 -0.205 -0.012" size="0.02 0.004 0.004" rgba="0.2 0.2 0.22 1"/>
      </body>
    </body>
  </worldbody>
</mujoco>
