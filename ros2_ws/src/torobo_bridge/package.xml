<?xml version="1.0"?>
<package format="3">
  <name>torobo_bridge</name>
  <version>0.1.0</version>
  <description>Safety and PID for the Torobo arm, and its simulated world.</description>
  <maintainer email="maintainers@reprise.example">The reprise authors</maintainer>
  <license>MIT</license>
  <exec_depend>reprise_io</exec_depend>
  <exec_depend>control_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
