# The simulated stack: one entry a process. `reprise` and sim.launch.py both start what is listed here.
sim:
  package: torobo_bridge
  module: torobo_bridge.sim.node
  parameters:
    lockstep: false  # true: as fast as the CPU allows, and only while something needs time to pass
    scenes: ""       # a scene file whose first start is laid out; empty for three loose blocks
controller:
  package: reprise_controller
  module: reprise_controller.node
  parameters:
    model: ""        # empty for the shipped model
planner:
  package: vwm_planner
  module: vwm_planner.node
  parameters:
    model: ""
    camera_delay: 0.1  # seconds by which a frame may be older than its stamp
