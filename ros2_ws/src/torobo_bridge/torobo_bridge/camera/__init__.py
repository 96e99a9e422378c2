"""A real camera: a device, a file or a stream through OpenCV, or a ROS topic."""
