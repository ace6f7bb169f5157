"""Time twinknn against the fastest exact peers or a baseline, and print the worst row first.

The exit status is 1 if a row fails or its output is wrong. A missed target is only reported.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import traceback
from contextlib import ExitStack
from dataclasses import asdict, replace
from fnmatch import fnmatchcase
from pathlib import Path

from . import baseline_comparison, chart, environment, peer_comparison, report
from .records import Result, RowFailed, RowSkipped, Settings
from .suites import get_rows
from .worker import Worker

PROJECT_ROOT = Path(__file__).resolve().parents[2]


# An editable install would supply its own extension to a checkout that is not built.
IMPORT_CHECK_SCRIPT = """
import pathlib, sys, accel
path = pathlib.Path(sys.modules.get("accel._native", accel).__file__)
sys.exit(not path.resolve().is_relative_to(pathlib.Path.cwd()))
"""


def parse_directory(text):
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a directory")
    return Path(text).resolve()


def parse_checkout(text):
    checkout = parse_directory(text)
    if not (checkout / "accel" / "__init__.py").exists():
        raise argparse.ArgumentTypeError(f"{text} is not a checkout: it has no accel package")
    if subprocess.call([sys.executable, "-c", IMPORT_CHECK_SCRIPT], cwd=checkout):
        raise argparse.ArgumentTypeError(f"cannot import accel; run `make build` in {text}")
    return checkout


def create_parser():
    parser = argparse.ArgumentParser("python -m tests.benchmarks", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help="names or globs of the rows to run (default: all)")
    add("--list", action="store_true", help="list the rows without running them")
    suites = parser.add_mutually_exclusive_group()
    for name, text in [
        ("sweep", "run 50 random workloads instead of the standard rows"),
        ("growth", "measure scaling with ten times the size, and with two threads"),
    ]:
        suites.add_argument(f"--{name}", dest="suite", action="store_const", const=name, help=text)
    parser.set_defaults(suite="standard")
    add("--baseline", metavar="DIR", type=parse_checkout, help="compare with this built checkout")
    add("--seed", type=int, default=0, help="the random seed of --sweep")
    add("--threads", choices=["1", "all", "both"], help="default: both; 1 for --sweep, --growth")
    add("--rounds", type=int, help="timed runs of each implementation (default: by duration)")
    add("--avx2", action="store_true", help="restrict accel and the peers to AVX2")
    add("--data", metavar="DIR", type=parse_directory, help="the external data sets")
    add("--markdown", action="store_true", help="print the table as Markdown")
    add("--json", metavar="FILE", type=Path, help="write the results, with every peer's estimate")
    add("--chart", metavar="FILE.svg", type=Path, help="plot the speedups and their targets")
    return parser


def select_rows(parser, options):
    rows = get_rows(options.suite, options.seed)
    for pattern in options.rows:
        if not any(fnmatchcase(name, pattern) for name in rows):
            parser.error(f"no row matches {pattern!r}; see --list")
    patterns = options.rows or ["*"]
    return [row for name, row in rows.items() if any(fnmatchcase(name, p) for p in patterns)]


def run_row(row, worker, baseline_worker):
    """Return the results of `row`, against the peers if `baseline_worker` is None."""
    try:
        if baseline_worker:
            results = baseline_comparison.run_benchmark(row.name, worker, baseline_worker)
        else:
            results = worker.call_function(peer_comparison.run_benchmark, row.name)
    except RowSkipped as reason:
        results = [Result(notes=[f"skipped: {reason}"])]
    except RowFailed as error:
        traceback.print_exception(error.__cause__ or error)
        results = [Result(failure=str(error))]
    settings = worker.settings
    target = row.get_target(settings.avx2_only, environment.has_vnni())
    for result in results:
        result.name, result.description = row.name, row.description
        result.thread_count = settings.thread_count
        result.target = 1 / report.MAX_TIME_RATIO if baseline_worker else target
    return results


def run_rows(rows, settings, baseline, columns):
    """Return the results of `rows` and the kernels in use, printing progress under `columns`."""
    with ExitStack() as stack:
        worker = stack.enter_context(Worker(settings))
        baseline_worker = baseline and stack.enter_context(
            Worker(replace(settings, checkout=baseline))
        )
        results = []
        for row in rows:
            for result in run_row(row, worker, baseline_worker):
                print(report.format_progress(result, columns), file=sys.stderr)
                results.append(result)
        return results, worker.call_function(environment.get_kernel_names)


def get_thread_counts(options):
    mode = options.threads or ("both" if options.suite == "standard" else "1")
    cpu_count = os.process_cpu_count()
    return sorted({"1": {1}, "all": {cpu_count}, "both": {1, cpu_count}}[mode])


def main():
    parser = create_parser()
    options = parser.parse_args()
    if options.avx2 and not environment.has_cpu_flag("avx2"):
        parser.error("--avx2: this processor has no AVX2")
    if options.baseline and (options.markdown or options.chart):
        parser.error("--markdown and --chart show peers, so they cannot be used with --baseline")
    rows = select_rows(parser, options)
    if options.list:
        print("\n".join(f"{row.name:28}{row.target:4g}×  {row.description}" for row in rows))
        return 0

    columns = report.BASELINE_COLUMNS if options.baseline else report.PEER_COLUMNS
    context = environment.describe_machine()
    context |= {"avx2": options.avx2, "baseline": options.baseline, "kernels": {}}
    results = []
    with tempfile.TemporaryDirectory() as temporary_directory:
        for pass_index, thread_count in enumerate(get_thread_counts(options)):
            settings = Settings(
                suite_name=options.suite,
                seed=options.seed,
                checkout=PROJECT_ROOT,
                thread_count=thread_count,
                avx2_only=options.avx2,
                round_count=options.rounds,
                data_directory=options.data,
                temporary_directory=Path(temporary_directory),
            )
            pass_rows = [row for row in rows if row.uses_threads or pass_index == 0]
            pass_results, kernels = run_rows(pass_rows, settings, options.baseline, columns)
            results += pass_results
            context["kernels"] |= kernels

    results = report.sort_worst_first(results)
    if options.markdown:
        print(report.format_markdown(results, context))
    else:
        print(report.format_text(results, context, columns))
    if options.json:
        entries = [asdict(result) | {"speedup": result.speedup} for result in results]
        document = json.dumps(context | {"results": entries}, indent=1, default=str)
        options.json.write_text(document + "\n")
    if options.chart:
        options.chart.write_text(chart.render_chart(results))
    return int(any(result.failure for result in results))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
