"""The C backend: cffi calls, threads, and the selection of an index."""

from .simd import select_simd_level

# Any import from this package runs this file, so lazy imports cannot skip the selection.
select_simd_level()
