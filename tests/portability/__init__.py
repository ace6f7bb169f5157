"""Bit-identical results on every platform: fixed inputs, and digests of the expected results."""
