# One entry a process. `reprise` and the launch files both start what is listed here.
# A node's parameters are the section of the settings that bears its name, and the sections that it `takes`.
nodes:
  sim: {package: torobo_bridge, module: torobo_bridge.sim.node, takes: [arm]}
  bridge: {package: torobo_bridge, module: torobo_bridge.hardware.node, takes: [arm, driver]}
  camera: {package: torobo_bridge, module: torobo_bridge.camera.node}
  controller: {package: reprise_controller, module: reprise_controller.node}
  planner: {package: vwm_planner, module: vwm_planner.node}
  attention: {package: visual_attention, module: visual_attention.node}
  recorder: {package: reprise_io, module: reprise_io.recording.node}
  stand_in: {package: torobo_bridge, module: torobo_bridge.stand_in.node, takes: [arm, driver, camera]}

# A user's settings go on top of a stack's own.
stacks:
  sim:
    nodes: [sim, controller, planner]
    settings:
      planner: {accept_unfit: true}
  real:
    nodes: [bridge, camera, controller, planner]
    settings: &hardware
      arm: {acceleration: 15, jerk: 750}
      controller: {model: none}  # The shipped model knows only the simulated servo.
      planner: {camera_delay: 0.3}
  record:
    nodes: [bridge, camera, controller, recorder]
    settings: *hardware
  stand_in:
    nodes: [stand_in]
    settings: *hardware
