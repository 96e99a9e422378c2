"""The simulated cell: physics, camera, scenes and the scripted demonstrator."""
