"""`knn demo`: run worked examples."""

import textwrap
from types import ModuleType

from .._io.messages import escape_unprintable
from . import book_examples, examples
from .arguments import Options
from .output import check_paths, write_text
from .terminal import Terminal, UsageError

LINE_WIDTH = 88

PICTURE_DEMOS = {
    "films": examples.run_films,
    "seven-points": examples.run_seven_points,
    "k-matters": examples.run_k_matters,
    "nearest-point": examples.run_nearest_point,
    "two-gaussians": examples.run_two_gaussians,
}
BUILT_IN_DEMOS = PICTURE_DEMOS | {"digits": examples.run_digits}
BOOK_DEMOS = {
    "dating": (book_examples.run_dating, "datingTestSet2.txt"),
    "handwriting": (book_examples.run_handwriting, "digits.zip"),
}


def run_subcommand(knn: ModuleType, options: Options, terminal: Terminal) -> None:
    """Run one worked example, or all those that need no path."""
    name, path = options.name, options.path
    if options.output is not None and name not in PICTURE_DEMOS:
        raise UsageError(f"-o needs a demo that has a picture: {', '.join(PICTURE_DEMOS)}")
    check_paths(options.output)
    if name in BOOK_DEMOS:
        run_demo, file_name = BOOK_DEMOS[name]
        if path is None:
            raise UsageError(
                f"give the path of your copy of the book's file: knn demo {name} {file_name}"
            )
        _write_demo(name, run_demo(knn, path), options, terminal)
    elif path is not None:
        raise UsageError(f"knn demo {name} takes no path")
    elif name is not None:
        _write_demo(name, BUILT_IN_DEMOS[name](knn), options, terminal)
    else:
        for name, run_built_in in BUILT_IN_DEMOS.items():
            _write_demo(name, run_built_in(knn), options, terminal)
            terminal.write_result("\n")
        terminal.write_result(
            'Two more take your copy of the files of "Machine Learning in Action":\n'
        )
        for name, (_, file_name) in BOOK_DEMOS.items():
            terminal.write_result(f"  knn demo {name} {file_name}\n")


def _write_demo(
    name: str, parts: examples.DemoOutput, options: Options, terminal: Terminal
) -> None:
    """Write each of `parts` when it is ready. Indented text is not wrapped."""
    terminal.set_progress(name)
    for index, part in enumerate(parts):
        if not isinstance(part, str):
            if options.output is not None:
                write_text(options.output, [part().svg], terminal)
            elif options.name is not None:
                terminal.add_notices([f"for the picture: knn demo {name} -o {name}.svg"])
        elif options.output != "-":
            if not part.startswith(" "):
                part = textwrap.fill(escape_unprintable(part), LINE_WIDTH)
            terminal.write_result(f"== {name} ==\n" * (index == 0) + part + "\n")
