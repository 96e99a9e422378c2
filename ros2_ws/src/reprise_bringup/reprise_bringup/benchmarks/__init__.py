"""Speed, beside baselines in the same run."""
