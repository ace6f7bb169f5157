"""The command-line syntax. An option that was not given is None."""

import argparse
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NoReturn

from .._core.metrics import get_metric_class
from .terminal import UsageError

Options = argparse.Namespace
type Arguments = dict[str, dict[str, Any]]  # Keywords of `add_argument`, by space-separated names.

DEMOS = ["digits", "films", "seven-points", "k-matters", "nearest-point", "two-gaussians"]
DEMOS += ["dating", "handwriting"]


def _make_integer_parser(minimum: int, *keywords: str) -> Callable[[str], int | str]:
    def parse_integer(text: str) -> int | str:
        if text in keywords or (re.fullmatch(r"\d{1,18}", text) and int(text) >= minimum):
            return text if text.isalpha() else int(text)
        expected = " or ".join([f"an integer >= {minimum}", *keywords])
        raise argparse.ArgumentTypeError(f"expected {expected}, not {text!r}")

    return parse_integer


def _parse_ks(text: str) -> int | str | list[int]:
    if "," not in text:
        return _make_integer_parser(1, "auto")(text)
    return sorted({int(_make_integer_parser(1)(item.strip())) for item in text.split(",")})


def _make_float_parser(minimum: float) -> Callable[[str], float]:
    def parse_float(text: str) -> float:
        with suppress(ValueError):
            if float(text) >= minimum:
                return float(text)
        raise argparse.ArgumentTypeError(f"expected a number >= {minimum:g}, not {text!r}")

    return parse_float


def _parse_metric(name: str) -> str:
    try:
        get_metric_class(name)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error).replace(" or a callable", "")) from None
    return name


def _define_option(help: str, metavar: str | None = None, **settings: Any) -> dict[str, Any]:
    return {"help": help, "default": None, **settings} | ({"metavar": metavar} if metavar else {})


_DATA_HELP = (
    "a delimited table (compressed or not), - for standard input, or a directory of bitmaps"
)
_DATA = {"data": _define_option(_DATA_HELP, "DATA")}
_DATA_OR_MODEL = {"data": _define_option(f"a model from knn fit, or {_DATA_HELP}", "DATA_OR_MODEL")}
_OUTPUT = {"-o --output": _define_option("default: standard output", "FILE")}
_RUNTIME = {
    "--encoding": _define_option("of the input files (default: utf-8)", "NAME"),
    "--decimal": _define_option("the decimal mark, if ambiguous", choices=["point", "comma"]),
    "--missing": _define_option("a further missing value; can repeat", "WORD", action="append"),
    "--jobs": _define_option("threads (default: all)", "N", type=_make_integer_parser(1, "-1")),
}
_SEARCH = {
    "-k": _define_option(
        "neighbors (default: auto, by leave-one-out; 5 where nothing is predicted)",
        "N|auto",
        type=_make_integer_parser(1, "auto"),
    ),
    "--label": _define_option("the column to predict, counting from 1", "NAME|NUMBER"),
    "--features": _define_option("the only columns to use, in order", "COLUMNS", action="append"),
    "--drop": _define_option("columns to exclude, as in 1,notes", "COLUMNS", action="append"),
    "--text": _define_option("columns that hold categories", "COLUMNS", action="append"),
    "--header": _define_option("whether DATA has one", action=argparse.BooleanOptionalAction),
    "--scale": _define_option(
        "default: minmax; none for cosine, mahalanobis, haversine, and where nothing is predicted",
        choices=["minmax", "standard", "none"],
    ),
    "--metric": _define_option(
        "euclidean (default), manhattan, chebyshev, minkowski, cosine, mahalanobis, or haversine "
        "(degrees in, kilometers out)",
        "NAME",
        type=_parse_metric,
    ),
    "-p": _define_option("the power of the minkowski metric", type=_make_float_parser(1)),
}
_LEARNING = {
    "--regress": _define_option("predict a number, not a class", action="store_true"),
    "--weights": _define_option("of neighbors (default: uniform)", choices=["uniform", "distance"]),
    "--distance-ties": _define_option(
        "rows tied at the k-th distance share the vote (default), or the first in the file count",
        choices=["average", "first"],
    ),
    "--class-weight": _define_option("of each class's votes", "balanced|LABEL=W,..."),
    "--reduce": _define_option("reduce the training rows first", choices=["edit", "condense"]),
}
_COMMON = _SEARCH | _LEARNING | _RUNTIME
LEARNING_OPTIONS = list(_LEARNING)
TRAINING_OPTIONS = [*_SEARCH, *_LEARNING]

_EVALUATE = {
    "-k": _define_option(
        "neighbors, or a list to compare, as in 1,3,5 (default: auto, by leave-one-out)",
        "N|auto|N,N,...",
        type=_parse_ks,
    ),
    "--test": _define_option("the rows to test on; a model needs it", "FILE"),
    "-o --output": _define_option("write each held-out row with its prediction", "FILE"),
    "--cv": _define_option("folds of DATA (default: 5)", "N", type=_make_integer_parser(2)),
    "--seed": _define_option("for the folds (default: 0)", "N", type=_make_integer_parser(0)),
    "--json": _define_option("write the results as JSON", action="store_true"),
}
_FIT = {
    "-o --output": _define_option("the file to write", "MODEL", required=True),
    "--show": _define_option("columns to save beside the ids", "COLUMNS", action="append"),
}
_PREDICT = {
    "queries": _define_option("the query rows, in the same form", "QUERIES"),
    **_OUTPUT,
    "--proba": _define_option("add each class's probability", action="store_true"),
    "--explain": _define_option("show the neighbors behind each prediction", action="store_true"),
    "--show": _define_option("with --explain, further columns", "COLUMNS", action="append"),
}
_NEIGHBORS = {
    "queries": _define_option("default: each row, among the other rows", "QUERIES", nargs="?"),
    **_OUTPUT,
    "--radius": _define_option("find all rows within R", "R", type=_make_float_parser(0)),
    "--show": _define_option("further columns of both rows", "COLUMNS", action="append"),
}
_PLOT = {
    "kind": _define_option("what to draw", choices=["regions", "tree", "k"]),
    **_DATA,
    "-o --output": _define_option("the file to write", "FILE.svg", required=True),
    "--columns": _define_option("default: the first two numeric features", "X,Y"),
    "--query": _define_option("the point to explain (default for tree: the center)", "X,Y"),
}
_DEMO_HELP = f"{', '.join(DEMOS)} (default: all that need no PATH)"
_DEMO = {
    "name": _define_option(_DEMO_HELP, "NAME", nargs="?", choices=DEMOS),
    "path": _define_option("for dating and handwriting", "PATH", nargs="?"),
    "-o --output": _define_option("for a demo that has a plot", "FILE.svg"),
}
_SUBCOMMANDS: dict[str, tuple[str, Arguments]] = {
    "evaluate": ("score a model on held-out rows", _DATA_OR_MODEL | _COMMON | _EVALUATE),
    "fit": ("save a model", _DATA | _FIT | _COMMON),
    "predict": ("write each query row with its prediction", _DATA_OR_MODEL | _PREDICT | _COMMON),
    "neighbors": (
        "write each query's nearest rows",
        _DATA_OR_MODEL | _NEIGHBORS | _SEARCH | _RUNTIME,
    ),
    "info": ("describe a model", {"data": _define_option("a model file", "MODEL")}),
    "plot": ("draw regions, a KD-tree search, or score against k, as SVG", _PLOT | _COMMON),
    "demo": ("run worked examples", _DEMO),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help)")


def parse_arguments(argv: Sequence[str] | None, version: str) -> Options:
    """Return the options in `argv`, by default `sys.argv[1:]`. --version prints `version`."""
    description = "Exact k-nearest neighbors, from a table to a prediction."
    parser = _Parser(prog="knn", description=description, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"knn {version}")
    quiet = _define_option("print no notices", action="store_true", default=argparse.SUPPRESS)
    parser.add_argument("--quiet", **quiet)
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for command, (help, arguments) in _SUBCOMMANDS.items():
        subparser = subparsers.add_parser(command, help=help, description=help, allow_abbrev=False)
        for names, settings in (arguments | {"--quiet": quiet}).items():
            subparser.add_argument(*names.split(), **settings)
    defaults = dict.fromkeys(map(_get_attribute_name, [*_COMMON, "--show"]))
    return parser.parse_args(argv, Options(quiet=False, **defaults))


def reject_options(options: Options, names: Sequence[str], reason: str) -> None:
    """Raise UsageError, citing `reason`, if `options` has any of the options `names`."""
    for name in names:
        if getattr(options, _get_attribute_name(name), None) is not None:
            raise UsageError(f"{name} cannot be used {reason}")


def _get_attribute_name(option: str) -> str:
    return option.lstrip("-").replace("-", "_")
