<?xml version="1.0"?>
<package format="3">
  <name>reprise_bringup</name>
  <version>0.1.0</version>
  <description>The reprise command, process launcher, evaluation, benchmarks and reports.</description>
  <maintainer email="maintainers@reprise.example">The reprise authors</maintainer>
  <license>MIT</license>
  <exec_depend>reprise_io</exec_depend>
  <exec_depend>vwm_planner</exec_depend>
  <exec_depend>reprise_controller</exec_depend>
  <exec_depend>torobo_bridge</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
