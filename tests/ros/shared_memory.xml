<?xml version="1.0"?>
<!-- Fast DDS on shared memory alone, so that tests send no packet. Large images need the large segment. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>memory</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
      <!-- A new process may sleep for a third of this, deaf, when it first writes to an idle peer. See docs/gate.md. -->
      <healthy_check_timeout_ms>210</healthy_check_timeout_ms>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="tests" is_default_profile="true">
    <rtps>
      <userTransports><transport_id>memory</transport_id></userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
