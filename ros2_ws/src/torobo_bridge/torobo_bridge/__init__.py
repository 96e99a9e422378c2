"""Safety and PID for the Torobo arm, and its simulated world."""
