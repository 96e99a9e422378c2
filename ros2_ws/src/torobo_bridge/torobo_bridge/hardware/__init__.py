"""The back end for an arm that has a driver and a position servo of its own."""
