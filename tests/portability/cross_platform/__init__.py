"""Tests that need other compilers or processors. Each file has its own make target."""
