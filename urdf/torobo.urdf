<?xml version="1.0"?>
<!--
  The Torobo arm and gripper on a 0.2 m pedestal, from primitives. `table` is the table top under the base.
  Offsets, axes and limits are the vendor's. Link masses are not published, so they are estimates, as are
  the link shapes. Each inertia is padded for the rotor that drives the link.
-->
<robot name="torobo">
  <material name="shell"><color rgba="0.88 0.89 0.91 1"/></material>
  <material name="dark"><color rgba="0.2 0.21 0.24 1"/></material>
  <link name="table">
    <inertial>
      <origin xyz="0 0 0.1"/>
      <mass value="0"/>
      <inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.1"/><geometry><box size="0.22 0.22 0.2"/></geometry><material name="dark"/></visual>
  </link>
  <joint name="pedestal" type="fixed">
    <parent link="table"/>
    <child link="arm/link_0"/>
    <origin xyz="0 0 0.2"/>
  </joint>
  <link name="arm/link_0">
    <inertial>
      <origin xyz="0 0 0.08"/>
      <mass value="3"/>
      <inertia ixx="0.02" iyy="0.02" izz="0.02" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.08"/><geometry><cylinder radius="0.075" length="0.16"/></geometry><material name="shell"/></visual>
  </link>
  <joint name="arm/joint_1" type="revolute">
    <parent link="arm/link_0"/>
    <child link="arm/link_1"/>
    <origin xyz="0 0 0.24"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.79253" upper="2.79253" velocity="2.0944" effort="60"/>
  </joint>
  <link name="arm/link_1">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="2.5"/>
      <inertia ixx="0.3" iyy="0.3" izz="0.3" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.085" length="0.15"/></geometry><material name="dark"/></visual>
  </link>
  <joint name="arm/joint_2" type="revolute">
    <parent link="arm/link_1"/>
    <child link="arm/link_2"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.785398" upper="1.8326" velocity="2.0944" effort="60"/>
  </joint>
  <link name="arm/link_2">
    <inertial>
      <origin xyz="0 0 0.155"/>
      <mass value="2.2"/>
      <inertia ixx="0.3" iyy="0.3" izz="0.3" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.155"/><geometry><cylinder radius="0.055" length="0.31"/></geometry><material name="shell"/></visual>
  </link>
  <joint name="arm/joint_3" type="revolute">
    <parent link="arm/link_2"/>
    <child link="arm/link_3"/>
    <origin xyz="0 0 0.31"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.79253" upper="2.79253" velocity="3.14159" effort="25"/>
  </joint>
  <link name="arm/link_3">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="1.5"/>
      <inertia ixx="0.1" iyy="0.1" izz="0.1" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.062" length="0.125"/></geometry><material name="dark"/></visual>
  </link>
  <joint name="arm/joint_4" type="revolute">
    <parent link="arm/link_3"/>
    <child link="arm/link_4"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-0.785398" upper="1.8326" velocity="3.14159" effort="25"/>
  </joint>
  <link name="arm/link_4">
    <inertial>
      <origin xyz="0 0 0.155"/>
      <mass value="1.3"/>
      <inertia ixx="0.1" iyy="0.1" izz="0.1" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.155"/><geometry><cylinder radius="0.046" length="0.31"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 0.155"/><geometry><cylinder radius="0.046" length="0.31"/></geometry></collision>
  </link>
  <joint name="arm/joint_5" type="revolute">
    <parent link="arm/link_4"/>
    <child link="arm/link_5"/>
    <origin xyz="0 0 0.31"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.79253" upper="2.79253" velocity="3.14159" effort="11"/>
  </joint>
  <link name="arm/link_5">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0.8"/>
      <inertia ixx="0.02" iyy="0.02" izz="0.02" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.05" length="0.1"/></geometry><material name="dark"/></visual>
  </link>
  <joint name="arm/joint_6" type="revolute">
    <parent link="arm/link_5"/>
    <child link="arm/link_6"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.5708" upper="1.5708" velocity="3.14159" effort="11"/>
  </joint>
  <link name="arm/link_6">
    <inertial>
      <origin xyz="0 0 0.08"/>
      <mass value="0.6"/>
      <inertia ixx="0.02" iyy="0.02" izz="0.02" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.08"/><geometry><cylinder radius="0.04" length="0.16"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 0.08"/><geometry><cylinder radius="0.04" length="0.16"/></geometry></collision>
  </link>
  <joint name="arm/joint_7" type="revolute">
    <parent link="arm/link_6"/>
    <child link="arm/link_7"/>
    <origin xyz="0 0 0.175"/>
    <axis xyz="0 0 1"/>
    <limit lower="-2.79253" upper="2.79253" velocity="3.14159" effort="5"/>
  </joint>
  <link name="arm/link_7">
    <inertial>
      <origin xyz="0 0 -0.0075"/>
      <mass value="0.2"/>
      <inertia ixx="0.005" iyy="0.005" izz="0.005" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 -0.0075"/><geometry><cylinder radius="0.045" length="0.015"/></geometry><material name="dark"/></visual>
  </link>
  <joint name="gripper/mount" type="fixed">
    <parent link="arm/link_7"/>
    <child link="gripper/body"/>
    <origin xyz="0 0 0"/>
  </joint>
  <link name="gripper/body">
    <inertial>
      <origin xyz="0 0 0.0775"/>
      <mass value="0.56"/>
      <inertia ixx="0.0015" iyy="0.0015" izz="0.0015" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0 0.0775"/><geometry><cylinder radius="0.0525" length="0.155"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 0.0775"/><geometry><cylinder radius="0.0525" length="0.155"/></geometry></collision>
  </link>
  <joint name="gripper/grasp" type="fixed">
    <parent link="gripper/body"/>
    <child link="gripper/grasp_frame"/>
    <origin xyz="0 0 0.16"/>
  </joint>
  <link name="gripper/grasp_frame">
    <inertial>
      <origin xyz="0 0 0"/>
      <mass value="0"/>
      <inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </link>
  <!-- finger_joint is the gap between the fingers; mimic_joint moves both by half of it, to keep the gap centred. -->
  <joint name="gripper/mimic_joint" type="prismatic">
    <parent link="gripper/body"/>
    <child link="gripper/left_finger"/>
    <origin xyz="0 0 0.155"/>
    <axis xyz="0 1 0"/>
    <limit lower="0" upper="0.04" velocity="0.25" effort="50"/>
    <mimic joint="gripper/finger_joint" multiplier="0.5"/>
  </joint>
  <link name="gripper/left_finger">
    <inertial>
      <origin xyz="0 0.004 0.0245"/>
      <mass value="0.1"/>
      <inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 0.004 0.0245"/><geometry><box size="0.022 0.008 0.049"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 0.004 0.0245"/><geometry><box size="0.022 0.008 0.049"/></geometry></collision>
  </link>
  <joint name="gripper/finger_joint" type="prismatic">
    <parent link="gripper/left_finger"/>
    <child link="gripper/right_finger"/>
    <origin xyz="0 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.08" velocity="0.5" effort="50"/>
  </joint>
  <link name="gripper/right_finger">
    <inertial>
      <origin xyz="0 -0.004 0.0245"/>
      <mass value="0.1"/>
      <inertia ixx="0.0001" iyy="0.0001" izz="0.0001" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><origin xyz="0 -0.004 0.0245"/><geometry><box size="0.022 0.008 0.049"/></geometry><material name="dark"/></visual>
    <collision><origin xyz="0 -0.004 0.0245"/><geometry><box size="0.022 0.008 0.049"/></geometry></collision>
  </link>
</robot>
