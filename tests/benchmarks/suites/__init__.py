"""The benchmark suites, each of which is a list of rows."""

from . import growth, standard, sweep


def get_rows(suite_name, seed):
    """Return the rows of the suite `suite_name`, by row name."""
    fixed_suites = {"standard": standard.ROWS, "growth": growth.ROWS}
    rows = sweep.generate_rows(seed) if suite_name == "sweep" else fixed_suites[suite_name]
    return {row.name: row for row in rows}


def make_workload(row_name, settings):
    return get_rows(settings.suite_name, settings.seed)[row_name].make_workload(settings=settings)
