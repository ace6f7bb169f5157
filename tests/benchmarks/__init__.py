"""Benchmark twinknn against exact peers or another checkout: `python -m tests.benchmarks --help`.

`suites` declares the rows. Each row creates one of the `workloads`, whose output `oracle` checks.
`peer_comparison` or `baseline_comparison` times it in a `worker` process, and `report` and
`chart` format the results. The benchmarks use only twinknn's public API.
"""
