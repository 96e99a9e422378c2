<?xml version="1.0"?>
<package format="3">
  <name>vwm_planner</name>
  <version>0.1.0</version>
  <description>The dual visual-working-memory planner: model, training, planning and node.</description>
  <maintainer email="maintainers@reprise.example">The reprise authors</maintainer>
  <license>MIT</license>
  <exec_depend>reprise_io</exec_depend>
  <exec_depend>visual_attention</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
