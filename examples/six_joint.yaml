# Another arm: reprise collect --config examples/six_joint.yaml --moves 600 --block-size 0.045 --out bags
arm:
  urdf: ../urdf/six_joint.urdf
  tool: tool
  fingertips: 0.02
  gripper: finger
  opened: 0
  closed: 0.04
  table: -0.12
  rest: [-0.2241, -0.2009, 1.9085, -0.1368, -1.5708, 1.3467]
  # Only the simulator needs these.
  kp: [600, 800, 400, 100, 80, 20]
  ki: [1200, 1600, 800, 200, 160, 40]
  kd: [50, 60, 25, 4, 3, 0.6]
