"""The public API, tested on both packages."""
