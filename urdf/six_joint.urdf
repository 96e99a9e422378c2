<?xml version="1.0"?>
<!--
  A made-up six-joint arm, unlike the Torobo where it can be: three parallel joints, offset links, a root frame above
  the table, and a gripper whose joint is zero when it is open.
-->
<robot name="six_joint">
  <material name="blue"><color rgba="0.45 0.55 0.7 1"/></material>
  <material name="grey"><color rgba="0.25 0.25 0.27 1"/></material>
  <link name="base">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0"/>
      <inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 -0.015"/><geometry><cylinder radius="0.08" length="0.21"/></geometry><material name="grey"/></visual>
  </link>
  <joint name="pan" type="revolute">
    <parent link="base"/><child link="turret"/><origin xyz="0 0 0.15"/>
    <axis xyz="0 0 1"/><limit lower="-3.1" upper="3.1" velocity="2.5" effort="80"/>
  </joint>
  <link name="turret">
    <inertial>
      <origin xyz="0 0 0"/><mass value="3"/>
      <inertia ixx="0.3" iyy="0.3" izz="0.3" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0.04 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.07" length="0.22"/></geometry><material name="blue"/></visual>
  </link>
  <joint name="shoulder" type="revolute">
    <parent link="turret"/><child link="upper_arm"/><origin xyz="0 0.1 0"/>
    <axis xyz="0 1 0"/><limit lower="-2" upper="2" velocity="2.5" effort="80"/>
  </joint>
  <link name="upper_arm">
    <inertial>
      <origin xyz="0 0 0.19"/><mass value="2.5"/>
      <inertia ixx="0.3" iyy="0.3" izz="0.3" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.19"/><geometry><cylinder radius="0.045" length="0.38"/></geometry><material name="blue"/></visual>
  </link>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="0 -0.09 0.38"/>
    <axis xyz="0 1 0"/><limit lower="-2.7" upper="2.7" velocity="3" effort="40"/>
  </joint>
  <link name="forearm">
    <inertial>
      <origin xyz="0 0 0.17"/><mass value="1.5"/>
      <inertia ixx="0.1" iyy="0.1" izz="0.1" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.17"/><geometry><cylinder radius="0.04" length="0.34"/></geometry><material name="blue"/></visual>
    <visual><origin xyz="0 0.045 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.05" length="0.19"/></geometry><material name="grey"/></visual>
  </link>
  <joint name="wrist_pitch" type="revolute">
    <parent link="forearm"/><child link="wrist"/><origin xyz="0 0.07 0.34"/>
    <axis xyz="0 1 0"/><limit lower="-3.1" upper="3.1" velocity="3.5" effort="15"/>
  </joint>
  <link name="wrist">
    <inertial>
      <origin xyz="0 0 0.02"/><mass value="0.7"/>
      <inertia ixx="0.03" iyy="0.03" izz="0.03" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 -0.03 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.04" length="0.14"/></geometry><material name="grey"/></visual>
  </link>
  <joint name="wrist_yaw" type="revolute">
    <parent link="wrist"/><child link="knuckle"/><origin xyz="0 0 0.09"/>
    <axis xyz="0 0 1"/><limit lower="-3.1" upper="3.1" velocity="3.5" effort="15"/>
  </joint>
  <link name="knuckle">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0.6"/>
      <inertia ixx="0.02" iyy="0.02" izz="0.02" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 -0.01"/><geometry><cylinder radius="0.04" length="0.1"/></geometry><material name="blue"/></visual>
  </link>
  <joint name="wrist_roll" type="revolute">
    <parent link="knuckle"/><child link="palm"/><origin xyz="0 0.07 0" rpy="-1.5707963 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-3.1" upper="3.1" velocity="3.5" effort="6"/>
  </joint>
  <link name="palm">
    <inertial>
      <origin xyz="0 0 0.05"/><mass value="0.6"/>
      <inertia ixx="0.006" iyy="0.006" izz="0.006" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.045"/><geometry><cylinder radius="0.048" length="0.15"/></geometry><material name="grey"/></visual>
    <collision><origin xyz="0 0 0.045"/><geometry><cylinder radius="0.048" length="0.15"/></geometry></collision>
  </link>
  <joint name="tool_mount" type="fixed">
    <parent link="palm"/><child link="tool"/><origin xyz="0 0 0.15"/>
  </joint>
  <link name="tool">
    <inertial>
      <origin xyz="0 0 0"/><mass value="0"/>
      <inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <joint name="finger" type="prismatic">
    <parent link="palm"/><child link="left_finger"/><origin xyz="0 0.04 0.12"/>
    <axis xyz="0 -1 0"/><limit lower="0" upper="0.04" velocity="0.2" effort="100"/>
  </joint>
  <link name="left_finger">
    <inertial>
      <origin xyz="0 0.004 0.025"/><mass value="0.1"/>
      <inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0.004 0.025"/><geometry><box size="0.022 0.008 0.05"/></geometry><material name="grey"/></visual>
    <collision><origin xyz="0 0.004 0.025"/><geometry><box size="0.022 0.008 0.05"/></geometry></collision>
  </link>
  <joint name="other_finger" type="prismatic">
    <parent link="palm"/><child link="right_finger"/><origin xyz="0 -0.04 0.12"/>
    <axis xyz="0 1 0"/><limit lower="0" upper="0.04" velocity="0.2" effort="100"/>
    <mimic joint="finger"/>
  </joint>
  <link name="right_finger">
    <inertial>
      <origin xyz="0 -0.004 0.025"/><mass value="0.1"/>
      <inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 -0.004 0.025"/><geometry><box size="0.022 0.008 0.05"/></geometry><material name="grey"/></visual>
    <collision><origin xyz="0 -0.004 0.025"/><geometry><box size="0.022 0.008 0.05"/></geometry></collision>
  </link>
</robot>
