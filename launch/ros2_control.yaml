# An arm under ros2_control. `reprise setup --config ros2_control` adds the `arm` section for your own.
# Set `interpolate_from_desired_state: true` on the arm's joint trajectory controller, or it will lag and sag.
driver:
  joint_states: joint_states
  command: arm_controller/joint_trajectory
  gripper: gripper_controller/joint_trajectory
  gripper_type: trajectory
  # For a forward position controller:
  #   command: forward_position_controller/commands
  #   command_type: position
  #   order: [the, controller's, joints]
  # For a gripper action controller:
  #   gripper: gripper_controller/gripper_cmd
  #   gripper_type: command_action  # or parallel_action
camera:
  source: image_raw  # or /dev/video0, a file, or a URL
