<mujoco model="peg">
  <worldbody>
    <geom type="box" pos="0 0 0.005" size="0.05 0.05 0.005"/>
    <geom type="cylinder" pos="0 0 0.045" size="0.008 0.04"/>
  </worldbody>
</mujoco>
