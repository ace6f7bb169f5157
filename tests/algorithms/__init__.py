"""The algorithm files of `reference`, and the structure of the KD-tree."""
