<?xml version="1.0"?>
<package format="3">
  <name>reprise_io</name>
  <version>0.1.0</version>
  <description>What every reprise package shares: topics, images, bags, episodes and model files.</description>
  <maintainer email="maintainers@reprise.example">The reprise authors</maintainer>
  <license>MIT</license>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>trajectory_msgs</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
