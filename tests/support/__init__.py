"""Code shared by the tests: the oracle, the metric list, data generators and assertions."""
