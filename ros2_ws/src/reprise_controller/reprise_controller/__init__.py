"""The REPRISE controller: forward model, inference and node."""
