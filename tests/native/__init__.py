"""Internals of `accel`: memory safety, allocation failures, leaks and index selection."""
