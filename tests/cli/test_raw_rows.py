"""A model from `knn fit` takes mappings and frames in Python, also on a bare interpreter."""

import csv
import io
import pickle
import shutil
import subprocess
import sys
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tests.support.paths import ROOT

TABLE = """id,mass,coat,born,grade
a,1.5,long,2020-01-01,1
b,2.125,short,2020-03-01,1
c,NA,long,2021-01-01,2
d,8,short,2022-01-01,2
e,9,long,2023-06-01,10
"""
QUERIES = "born,coat,mass\n2020-02-01,long,2.125\n2022-02-01,curly,\n,,8\n2023-01-01,Long,1\n"
ROWS = [
    {"mass": 2.125, "coat": "long", "born": date(2020, 2, 1)},
    {"coat": "curly", "mass": None, "born": date(2022, 2, 1)},
    {"born": None, "mass": 8.0, "coat": None},
    {"born": date(2023, 1, 1), "coat": "Long", "mass": 1.0},
]
CONVERTERS = {
    "dicts": list,
    "generator": iter,
    "text": lambda _: csv.DictReader(io.StringIO(QUERIES)),
    "extra": lambda rows: [{"grade": 1, "id": 7, "pet_id": 3, **rows[0]}, *rows[1:]],
    "named tuples": lambda rows: pd.DataFrame(rows).itertuples(index=False),
    "pandas": pd.DataFrame,
    "nullable": lambda _: pd.read_csv(io.StringIO(QUERIES), parse_dates=["born"]).convert_dtypes(),
    "polars": pl.DataFrame,
    "pyarrow": pa.Table.from_pylist,
}


@pytest.fixture
def model(run_knn, knn):
    assert run_knn("fit a.csv --label grade -k 3 --weights distance -o model", a=TABLE).status == 0
    return knn.load("model")


@pytest.mark.parametrize("kind", CONVERTERS)
def test_raw_rows_get_the_commands_answers(run_knn, model, kind):
    expected = [row[3:] for row in run_knn("predict model q.csv --proba", q=QUERIES).rows[1:]]
    for copy in (model, pickle.loads(pickle.dumps(model))):
        y_pred = copy.predict(CONVERTERS[kind](ROWS))
        probabilities = copy.predict_proba(CONVERTERS[kind](ROWS))
        assert [[label, *map(str, row)] for label, row in zip(y_pred, probabilities)] == expected
        is_frame = kind in ("pandas", "nullable", "polars", "pyarrow")
        assert type(y_pred) is type(probabilities) is (np.ndarray if is_frame else list)


def test_every_method_takes_raw_rows(model):
    frame = pd.read_csv(io.StringIO(TABLE))
    assert model.score(frame, frame.grade) == 1  # Its labels are integers; the classes are text.
    assert model.kneighbors(frame, 1)[1].tolist() == [[0], [1], [2], [3], [4]]
    for row in (frame.iloc[3], frame.iloc[3:4], dict(frame.iloc[3])):
        explanation = model.explain_prediction(row)
        assert (explanation.prediction, explanation.indices[0]) == ("2", 3)
    assert model.predict(frame.iloc[:0]).shape == (0,)


def test_encoded_points_are_still_accepted(knn, model):
    table = knn.read_table("a.csv", like=model)
    for X in (
        table.X,
        iter(table.X),
        pd.DataFrame(table.X),
        pd.DataFrame(table.X, columns=table.features),
    ):
        assert list(model.predict(X)) == table.y


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({**ROWS[0], "mass": "heavy"}, "X: row 1, column 'mass': 'heavy' is not a number"),
        ({**ROWS[0], "mass": np.inf}, "X: row 1, column 'mass': 'inf' is not a number"),
        ({**ROWS[0], "coat": ["long"]}, r"X: row 1, column 'coat': \['long'\] is not"),
        ({**ROWS[0], "age": 3}, "X: the training table has no column named 'age'"),
        ({"coat": "long", "born": None}, "X: row 1 has no column named 'mass'"),
        ([1, 2, 3], r"X: row 1 is \[1, 2, 3\], not a mapping"),
    ],
)
def test_error_names_the_row_or_the_column(model, row, message):
    with pytest.raises((ValueError, TypeError), match=message):
        model.predict([ROWS[0], row])


def test_column_that_no_row_has_is_named(model):
    with pytest.raises(ValueError, match="row: the table has no column named coat, born"):
        model.explain_prediction({"mass": 1})


def test_rows_that_resemble_blanks_or_totals_are_answered(model):
    empty = dict.fromkeys(ROWS[0])
    assert len(model.predict([empty, {**empty, "coat": "Total"}])) == 2


def test_floats_keep_their_value_for_a_table_with_decimal_commas(run_knn, knn):
    run_knn("fit a.csv -k 1 -o model", a="x;y\n1,25;small\n1125;large\n")
    rows = [{"x": value} for value in (1.125, "1,125", "1.125", 1125)]
    assert knn.load("model").predict(rows) == ["small", "small", "large", "large"]


def test_table_without_a_header_takes_numbered_keys_in_any_order(run_knn, knn):
    run_knn("fit a.csv -k 1 -o model", a="1,9,a\n9,1,b\n")
    assert knn.load("model").predict([{"column 2": 9, "column 1": 1}]) == ["a"]
    with pytest.raises(ValueError, match="no column named column 1, column 2"):
        knn.load("model").predict([{"x": 9, "y": 1}])


def test_coordinates_are_in_degrees_and_required(run_knn, knn):
    run_knn("fit a.csv --metric haversine -k 1 -o model", a="lon,lat,y\n179,0,far\n-170,0,near\n")
    assert knn.load("model").predict([{"latitude": 0, "longitude": -179}]) == ["far"]
    with pytest.raises(ValueError, match="row 0 lacks a coordinate"):
        knn.load("model").predict([{"lat": 0, "lon": None}])


def run_on_device(row):
    """Explain `row` in a directory that has only `reference` and the model."""
    shutil.copytree(ROOT / "reference", "device/reference", ignore=shutil.ignore_patterns("*.pyc"))
    shutil.copy("model", "device")
    script = (
        "import importlib.util, reference\n"
        "assert not any(map(importlib.util.find_spec, ['numpy', 'cffi', 'accel']))\n"
        f"model, row = reference.load('model'), {row!r}\n"
        "print(model.predict([row]), model.explain_prediction(row), sep='\\n')"
    )
    command = [sys.executable, "-E", "-S", "-c", script]
    return subprocess.check_output(command, cwd=Path("device"), text=True).splitlines()


def test_model_predicts_and_explains_on_a_bare_interpreter(model):
    lines = run_on_device({"coat": "short", "mass": 8, "born": "2022-01-01"})
    assert lines[:2] == ["['2']", "prediction: 2"] and lines[3].split() == ["3", "2", "0", "100%"]


def test_penguin_is_explained_on_a_bare_interpreter(run_knn, data):
    path = data / "tables" / "penguins.csv"
    run_knn("fit --label species -k 5 -o model", path)
    row = list(csv.DictReader(path.read_text().splitlines()))[200]
    lines = run_on_device(row)
    assert lines[0] == "['Gentoo']" and lines[3].split() == ["200", "Gentoo", "0", "20%"]
