"""`knn fit`: save a model."""

from types import ModuleType

from .._io.column_roles import find_columns
from .._io.messages import format_list
from .arguments import Options
from .inputs import make_read_options
from .output import check_paths
from .terminal import Terminal, UsageError
from .training import Trainer


def run_subcommand(knn: ModuleType, options: Options, terminal: Terminal) -> None:
    """Fit on DATA and save the model, with the rows' ids and the columns of --show."""
    if options.output == "-":
        raise UsageError("-o needs the name of a file for a model")
    check_paths(options.output, options.data)
    trainer = Trainer(knn, options, terminal)
    dataset = trainer.read_dataset(make_read_options(options, keeps_ids=True))
    shown = find_columns(options.show or (), dataset.schema.list_names(), "--show")
    columns = [each for each in dataset.source_columns if each.is_id or each.position in shown]
    estimator = trainer.fit_dataset(dataset._replace(source_columns=columns)).estimator
    if ids := [each.title for each in columns if each.is_id and each.position not in shown]:
        advice = "" if dataset.schema.bitmap else "; --drop excludes them"
        terminal.add_notices([f"the model holds the rows' ids ({format_list(ids)}){advice}"])
    estimator.n_jobs = None  # The thread count is specific to this machine.
    terminal.set_progress("saving")
    knn.save(estimator, options.output)
