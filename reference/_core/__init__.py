"""What every public call is built from, shared by both packages.

Data flows one way: `validation` converts the caller's rows to a `Matrix`, `space` scales and
transforms it, `search` finds neighbors, `prediction` votes or averages, and `results` converts the
output. Every loop over rows goes through `backend.Backend`, which each package implements.
"""
