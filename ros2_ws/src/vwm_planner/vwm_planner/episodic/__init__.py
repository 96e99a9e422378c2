"""The dual-VWM model as Queißer et al. (2021) published it: it imagines a whole episode from one initial state."""
