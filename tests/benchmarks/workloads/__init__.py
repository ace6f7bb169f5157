"""Functions that create a Workload. Each takes `settings` as a keyword argument."""
