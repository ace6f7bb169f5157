"""`read_table` on file objects, frames and mappings; `save` and `load` on file objects."""

import csv
import io
import tracemalloc

import pandas as pd
import polars as pl
import pyarrow.csv
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TABLE = """id,mass,coat,fee,seen,kind
1,1.125,long,$5,2020-01-01,cat
2,,short,$6,2020-01-03,cat
3,21,,$7,2020-02-01,dog
4,30,long,$8,2020-01-01,
5,1e-05,short,$9,2020-01-01,dög
"""
READERS = {
    "text": io.StringIO,
    "bom and crlf": lambda text: io.StringIO("\ufeff" + text.replace("\n", "\r\n"), newline=""),
    "bytes": lambda text: io.BytesIO(text.encode()),
    "mappings": lambda text: csv.DictReader(io.StringIO(text)),
    "pandas": lambda text: pd.read_csv(io.StringIO(text)),
    "records": lambda text: pd.read_csv(io.StringIO(text)).to_dict("records"),
    "polars": lambda text: pl.read_csv(text.encode(), try_parse_dates=True),
    "pyarrow": lambda text: pyarrow.csv.read_csv(io.BytesIO(text.encode())),
}


@pytest.mark.parametrize("kind", READERS)
def test_every_source_gives_the_result_of_the_file(knn, read_content, kind):
    expected = read_content(TABLE)
    assert expected.X[0] == [1.125, 1, 0, 5, 18262]
    assert knn.read_table(READERS[kind](TABLE)) == expected
    assert knn.read_table(READERS[kind](TABLE), like=expected) == read_content(TABLE, like=expected)


@pytest.mark.parametrize("kind", READERS)
def test_totals_are_left_out_of_every_source(knn, kind):
    with pytest.warns(UserWarning, match="totals"):
        table = knn.read_table(READERS[kind]("x,y\n1,a\n5,b\n3,a\n9,Total\n"))
    assert table.X == [[1], [5], [3]]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([{"x": 1, "y": "a"}, {"y": "b"}], "row 1 has no column named 'x'"),
        ([{"x": 1, "y": "a"}, {"x": 2, None: ["b"]}], "row 1 has more cells"),
        ([{"x": x, "y": "ab"[x == 1]} for x in (1, 2, "3x")], "row 2, column 'x': '3x' is not"),
        ([{"x": 1, "y": "a\0"}], "row 0, column 'y'"),
        ([[1, "a"]], "row 0 is .*, not a mapping"),
        ([], "no rows"),
        (pd.DataFrame({"x": [], "y": []}), "no rows"),
        ({"x": [1], "y": ["a"]}, "must be a file, a data frame or an iterable of mappings"),
    ],
)
def test_invalid_source_gets_an_error_that_locates_it(knn, source, message):
    with pytest.raises((ValueError, TypeError), match=message):
        knn.read_table(source)


def test_integer_labels_beside_a_missing_one_stay_integers(knn):
    assert knn.read_table(READERS["pandas"]("x,y\n1,0\n5,\n3,1\n")).y == ["0", "1"]


class Stream(io.RawIOBase):
    """Like an unbuffered pipe: it cannot seek, and transfers few bytes per call."""

    def __init__(self, content=b""):
        self.content = io.BytesIO(content)

    def readinto(self, buffer):
        return self.content.readinto(memoryview(buffer)[:7])

    def write(self, data):
        return self.content.write(data[:7])


def test_models_pass_through_a_stream_one_after_another(knn, tmp_path):
    models = [knn.KNeighborsRegressor(1).fit([[0], [9]], [n, 7]) for n in (1, 2)]
    stream = Stream()
    for model in models:
        knn.save(model, stream)
    knn.save(models[0], tmp_path / "model")
    assert stream.content.getvalue().startswith((tmp_path / "model").read_bytes())
    stream.content.seek(0)
    assert [knn.load(stream).predict([[1]]) for _ in models] == [[1], [2]]


@pytest.mark.parametrize("make_file", [io.BytesIO, Stream])
def test_stated_size_is_not_allocated_for_a_short_stream(knn, make_file):
    content = b'twinknn model 2\n{"tables": [["points", "float64", 100000000, 1]]}\n' + bytes(99)
    knn.save(knn.MinMaxScaler().fit([[0]]), io.BytesIO())  # Imports the modules.
    tracemalloc.start()
    with pytest.raises(ValueError, match="truncated"):
        knn.load(make_file(content))
    _, peak_size = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_size < 5_000_000


def test_text_file_object_cannot_hold_a_model(knn):
    with pytest.raises(TypeError, match="binary file object"):
        knn.save(knn.MinMaxScaler().fit([[0]]), io.StringIO())
    with pytest.raises(TypeError, match="binary file object"):
        knn.load(io.StringIO("twinknn model 2\n"))
