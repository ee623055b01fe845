<?xml version="1.0" encoding="UTF-8"?>
<!--
  For the process that PUBLISHES images to a node on the same machine:

      export FASTRTPS_DEFAULT_PROFILES_FILE=/path/to/fastdds_large_images.xml

  Fast DDS's own shared memory segment holds 512 kB, less than one raw frame. This adds one of 64 MB.
  It names no network transport, so ROS_AUTOMATIC_DISCOVERY_RANGE and ROS_LOCALHOST_ONLY keep their effect.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>67108864</segment_size>
      <port_queue_capacity>2048</port_queue_capacity>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
