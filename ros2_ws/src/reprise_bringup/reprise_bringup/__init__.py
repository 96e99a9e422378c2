"""The reprise command, process launcher, evaluation, benchmarks and reports."""
