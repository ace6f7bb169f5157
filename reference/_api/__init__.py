"""The public classes and functions. They run on the Python backend until `accel` rebinds them."""
