rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 40000000
  files:
  - duration:
      nanoseconds: 40000000
    message_count: 8
    path: lanes.mcap
    starting_time:
      nanoseconds_since_epoch: 1700000000000000000
  message_count: 8
  relative_file_paths:
  - lanes.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1700000000000000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 2
    topic_metadata:
      name: /lane_detector/lanes
      offered_qos_profiles: ''
      serialization_format: cdr
      type: tpdnet_ros/msg/LaneArray
      type_description_hash: 
        RIHS01_94f8fe6d4cf451c3ce06f9bc35d0987f8879aef391a3fedc91fe57c65da3395f
  - message_count: 2
    topic_metadata:
      name: /lane_detector/topology
      offered_qos_profiles: ''
      serialization_format: cdr
      type: tpdnet_ros/msg/TopologyDiagnostics
      type_description_hash: 
        RIHS01_26c13a9992ed054c64d06aadf7947b1092561e213aa8f5fdfdaed23f49d490ed
  - message_count: 2
    topic_metadata:
      name: /lane_detector/road
      offered_qos_profiles: ''
      serialization_format: cdr
      type: tpdnet_ros/msg/Road
      type_description_hash: 
        RIHS01_3638a23c954d2da50187d3d84b60e81e5cf32c7ccf280b708b15cc7ecc32b0e4
  - message_count: 2
    topic_metadata:
      name: /lane_detector/centerline
      offered_qos_profiles: ''
      serialization_format: cdr
      type: nav_msgs/msg/Path
      type_description_hash: 
        RIHS01_1957a5bb3cee5da65c4e52e52b65a93df227efce4c20f8458b36e73066ca334b
  version: 8
