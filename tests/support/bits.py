"""Bit-exact comparison of results. Standard library only."""


def to_bits(value):
    """Convert `value` to nested lists on which == distinguishes 1 from 1.0, and 0.0 from -0.0.

    tests/portability/digests.json holds hashes of this representation.
    """
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        return [to_bits(item) for item in value]
    return ("float", value.hex()) if isinstance(value, float) else value
