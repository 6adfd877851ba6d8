<mujoco model="hotplate">
  <worldbody>
    <body name="hotplate">
      <geom type="box" pos="0 0 0.015" size="0.11 0.07 0.015" rgba="0.85 0.85 0.82 1"/>
      <geom type="cylinder" pos="-0.04 0 0.033" size="0.058 0.003" rgba="0.12 0.12 0.12 1"/>
      <site name="burner" type="box" pos="-0.04 0 0.04" size="0.045 0.045 0.004"/>
      <body name="knob" pos="0.068 0 0.03">
        <joint name="dial" axis="0 0 1" range="0 120"/>
        <geom type="cylinder" pos="0 0 0.004" size="0.026 0.004" rgba="0.2 0.2 0.22 1"/>
        <geom type="box" pos="0 0 0.02" size="0.026 0.007 0.013" rgba="0.8 0.15 0.1 1"/>
      </body>
    </body>
  </worldbody>
</mujoco>
