<?xml version="1.0"?>
<launch>
  <!-- Stock Fast DDS drops most camera images. A profile of your own is kept. Jazzy reads the first name. -->
  <set_env name="FASTRTPS_DEFAULT_PROFILES_FILE"
           value="$(env FASTRTPS_DEFAULT_PROFILES_FILE $(find-pkg-share caprig_bringup)/config/fastdds.xml)"/>
  <set_env name="FASTDDS_DEFAULT_PROFILES_FILE"
           value="$(env FASTDDS_DEFAULT_PROFILES_FILE $(env FASTRTPS_DEFAULT_PROFILES_FILE))"/>
</launch>
