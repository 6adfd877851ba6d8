<mujoco model="ring">
  <worldbody>
    <body>
      <replicate count="12" euler="0 0 30">
        <geom type="box" pos="0.026 0 0" size="0.005 0.0083 0.008"/>
      </replicate>
    </body>
  </worldbody>
</mujoco>
