"""A simulated arm behind a real driver's interfaces, to rehearse a set-up against."""
