"""Tests that build and install the project as its users do. `make packaging` runs them."""
