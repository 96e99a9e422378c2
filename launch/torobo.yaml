# The Torobo arm's ROS 1 driver, behind ros1_bridge. Read from the driver's source; never tried on the arm.
driver:
  joint_states: /torobo/joint_states
  command: /torobo/arm_controller/command
  gripper: /torobo/gripper_controller/command
  gripper_type: command_topic  # ros1_bridge carries no actions
  trim: 0.005
camera:
  source: /dev/video0
