import csv
import io
import json
import random
from pathlib import Path
from typing import NamedTuple

import pytest

from reference._cli import run_command


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def rows(self):
        assert self.status == 0, self.err
        return list(csv.reader(io.StringIO(self.out)))


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """The working directory, which contains pets.csv, queries.csv and blobs.csv."""
    monkeypatch.chdir(tmp_path)
    Path("pets.csv").write_text(
        "mass,height,kind\n1,100,cat\n2,300,cat\n3,200,cat\n7,100,dog\n8,300,dog\n9,200,dog\n"
    )
    Path("queries.csv").write_text("name,height,mass\nTom,210,2.5\nRex,110,8\n")
    gauss = random.Random(0).gauss
    rows = [f"{gauss(n % 3, 0.8)},{gauss(0, 1) * 50},{'abc'[n % 3]}\n" for n in range(60)]
    Path("blobs.csv").write_text("x,y,kind\n" + "".join(rows))
    return tmp_path


@pytest.fixture
def run_knn(knn, working_directory, capsys):
    """Write each keyword name=text to name.csv, then run a command line."""

    def run_knn(line, *extra_arguments, **files):
        for name, text in files.items():
            Path(f"{name}.csv").write_text(text, encoding="utf-8")
        return Result(
            run_command(knn, [*line.split(), *map(str, extra_arguments)]), *capsys.readouterr()
        )

    return run_knn
