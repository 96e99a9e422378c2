<?xml version="1.0"?>
<package format="3">
  <name>visual_attention</name>
  <version>0.1.0</version>
  <description>Foveated attention, saliency, glimpses and percepts; and the node that masks clutter.</description>
  <maintainer email="maintainers@reprise.example">The reprise authors</maintainer>
  <license>MIT</license>
  <exec_depend>reprise_io</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
