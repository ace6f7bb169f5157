"""The data types and exceptions that the benchmark modules share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path


class RowSkipped(Exception):
    """A row cannot run in this environment. The message is the reason."""


class RowFailed(Exception):
    """twinknn returned a wrong output, raised an exception or crashed."""


@dataclass(frozen=True)
class Settings:
    """The configuration of one worker process."""

    suite_name: str
    seed: int
    checkout: Path  # The directory from which accel and reference are imported.
    thread_count: int
    avx2_only: bool
    round_count: int | None
    data_directory: Path | None
    temporary_directory: Path


@dataclass(frozen=True)
class Row:
    """One named benchmark."""

    name: str
    description: str
    target: float  # The required speedup over the fastest peer.
    make_workload: Callable  # (settings=) -> Workload
    index_kind: str = ""  # "tree" or "scan" if `target` depends on the instruction set.
    uses_threads: bool = True  # If false, the row runs at one thread count only.

    def get_target(self, avx2_only, has_vnni):
        """Return `target`, reduced if the faster instruction sets are unavailable."""
        if self.index_kind == "scan" and (avx2_only or not has_vnni):
            return 1
        return min(self.target, 2) if self.index_kind == "tree" and avx2_only else self.target


@dataclass(eq=False)
class Implementation:
    """One library, in one configuration, applied to a workload."""

    name: str
    query: Callable  # (index, query_count) -> the output for the first `query_count` queries
    build: Callable = lambda: None  # () -> index
    configuration: str = ""  # The dtype comes first, if there is a choice.
    index_kind: str = ""
    is_twinknn: bool = False  # If true, a wrong output or an exception fails the row.
    # Set during the benchmark:
    index: object = None
    estimated_seconds: dict | None = None  # By phase.
    error: str = ""

    @classmethod
    def from_function(cls, name, function, configuration=""):
        """Return an implementation whose whole workload is `function()`."""
        return cls(name, lambda index, query_count: function(), configuration=configuration)

    @property
    def label(self):
        return f"{self.name} ({self.configuration})" if self.configuration else self.name

    @property
    def dtype_name(self):
        return self.configuration.partition(",")[0]


@dataclass
class Workload:
    """A task, with twinknn's implementation of it and the peers'."""

    subject: Implementation
    make_peers: Callable  # () -> [Implementation], each peer's likeliest best configuration first
    check_output: Callable | None  # (the subject's output); raises RowFailed
    query_count: int = 1
    phases: Sequence[str] = ("query",)  # What is timed: "build", "query" or "build+query".
    is_accurate: Callable = lambda output: True  # Whether a peer's output is within tolerance.
    alternatives: Sequence[Implementation] = ()  # Reported in the notes, but not in the speedup.
    call_count: int = 1  # Reported times are divided by this.
    unit: str = "s"  # Of the cost: seconds, or "B" for bytes.
    finalize_result: Callable = lambda result: None  # Amends the result of a peer comparison.


@dataclass
class Measurement:
    """A cost and its details. A call that measures itself in another process returns one."""

    cost: float | None
    peak_bytes: int | None = None
    stdout: str = ""
    notes: Sequence[str] = ()


@dataclass
class Result:
    """One comparison. The costs are in `unit`, and are None if they were not measured."""

    cost: float | None = None
    peer_cost: float | None = None  # The fastest peer's, or the baseline's.
    peer_label: str = ""
    unit: str = "s"
    peak_bytes: int | None = None  # The peak growth of the resident set during twinknn's call.
    round_count: int = 1
    notes: list = field(default_factory=list)
    peer_estimates: dict = field(default_factory=dict)  # Seconds, by label.
    failure: str = ""
    phase: str = ""  # Set if the row has several phases.
    name: str = ""
    description: str = ""
    thread_count: int = 1
    target: float = 1

    @property
    def speedup(self):
        return self.peer_cost / self.cost if self.cost and self.peer_cost else None

    @property
    def misses_target(self):
        return self.speedup is not None and self.speedup < self.target

    @property
    def label(self):
        return f"{self.name} ({self.phase})" if self.phase else self.name
