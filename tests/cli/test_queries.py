"""`knn predict` and `knn neighbors`."""

import gzip
import lzma
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics.pairwise import haversine_distances

EXPECTED_OUTPUT = "name,height,mass,prediction\nTom,210,2.5,cat\nRex,110,8,dog\n"


def test_queries_are_matched_by_name_and_written_back(run_knn):
    assert run_knn("predict pets.csv queries.csv").out == EXPECTED_OUTPUT
    assert run_knn("fit pets.csv -o model").out == ""
    assert run_knn("predict model queries.csv") == (0, EXPECTED_OUTPUT, "")


def test_output_goes_to_a_file_which_may_be_gzipped(run_knn):
    assert run_knn("predict pets.csv queries.csv -o out.csv").out == ""
    assert run_knn("predict pets.csv queries.csv -o out.gz").out == ""
    assert (
        Path("out.csv").read_text()
        == gzip.decompress(Path("out.gz").read_bytes()).decode()
        == EXPECTED_OUTPUT
    )


def test_queries_without_a_header_take_the_training_names(run_knn):
    result = run_knn("predict pets.csv q.csv", q="8;1,5\n")
    assert result.out == "mass;height;prediction\n8;1,5;dog\n"


@pytest.mark.parametrize(
    ("training", "queries", "expected"),
    [
        ("1,1,1.5\n9,9,2\n", "a;b\n1,5;1\n", "a;b;prediction\n1,5;1;1,5\n"),
        ("1;1;1,5\n9;9;2\n", "a,b\n1.5,1\n", "a,b,prediction\n1.5,1,1.5\n"),
        ("1;1;1,5\n9;9;2\n", "a\tb\n1\t1\n", "a\tb\tprediction\n1\t1\t1,5\n"),
        ("1;1,5\n9;2\n", "a\n1\n", "a;prediction\n1;1,5\n"),
        ("1|1.5\n9|2\n", "a\n1\n", "a|prediction\n1|1.5\n"),
        ("1,1,1.5\n9,9,2\n", "a b\n1 1\n", "a b prediction\n1 1 1.5\n"),
        ("1,1,1.5\n9,9,2\n", "a a    b\n1      1\n", '"a a" b prediction\n1 1 1.5\n'),
    ],
)
def test_predictions_use_the_dialect_of_the_queries(run_knn, training, queries, expected):
    assert run_knn("predict a.csv q.csv --regress -k 1", a=training, q=queries).out == expected
    assert run_knn("fit a.csv --regress -k 1 -o model").status == 0
    assert run_knn("predict model q.csv").out == expected


@pytest.mark.parametrize(
    ("name", "decompress"),
    [("a.TSV", bytes), ("a.tsv.gz", gzip.decompress), ("a.tsv.xz", lzma.decompress)],
)
def test_tsv_suffix_selects_tabs(run_knn, name, decompress):
    assert run_knn(f"predict pets.csv queries.csv -o {name}").status == 0
    assert decompress(Path(name).read_bytes()).decode() == EXPECTED_OUTPUT.replace(",", "\t")
    assert run_knn(f"neighbors pets.csv queries.csv --label kind -o {name}").status == 0
    assert decompress(Path(name).read_bytes()).startswith(b"query\trank\t")


def test_totals_get_no_prediction_but_a_named_query_without_values_does(run_knn):
    result = run_knn(
        "predict pets.csv q.csv", q="site,mass,height\nn,1,100\ns,9,200\nTotal,10,300\n"
    )
    assert [row[0] for row in result.rows] == ["site", "n", "s"] and "line 4" in result.err
    rows = run_knn("predict pets.csv q.csv", q="site,mass,height\nn,1,1\ns,9,2\nNew York,,\n").rows
    assert rows[-1][0] == "New York"


def test_every_query_gets_a_row(run_knn):
    queries = "mass,height,kind\n?,NA,\n1,100,\n1,100,dog\n,300,\n"
    result = run_knn("predict pets.csv q.csv -k 1", q=queries)
    assert [row[-1] for row in result.rows] == ["prediction", "cat", "cat", "cat", "cat"]
    assert "3 missing cells given the training median" in result.err
    assert run_knn("predict pets.csv q.csv", q="mass,height\n").out == "mass,height,prediction\n"


def test_probabilities_follow_the_prediction_in_class_order(run_knn):
    assert run_knn(
        "predict a.csv q.csv -k 4 --proba", a="1,10\n2,10\n3,10\n4,9\n", q="2\n"
    ).rows == [
        ["column 1", "prediction", "p(9)", "p(10)"],
        ["2", "10", "0.25", "0.75"],
    ]


def test_existing_prediction_column_is_renamed(run_knn):
    header = run_knn("predict pets.csv q.csv", q=EXPECTED_OUTPUT).rows[0]
    assert header[-2:] == ["prediction (input)", "prediction"]


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "-x", "\t=1", "-1-1"])
def test_text_does_not_become_a_formula(run_knn, text):
    rows = run_knn(
        "predict a.csv q.csv", a=f'x,y\n1,"{text}"\n', q=f'x,"{text}"\n1,"{text}"\n'
    ).rows
    assert [rows[0][1], rows[1][1], rows[1][2]] == [
        "'" + t for t in (text.strip(), text, text.strip())
    ]


@pytest.mark.parametrize("number", ["-1", "+1", "-1.5e-3", "-.5", "-1,5"])
def test_plain_number_is_never_escaped(run_knn, number):
    result = run_knn("predict a.csv q.csv --text y", a=f"x;y\n1;{number}\n", q=f"x;z\n{number};a\n")
    assert result.out.splitlines()[1] == f"{number};a;{number}"


def test_model_fitted_in_python_predicts_too(run_knn, knn):
    frame = pd.read_csv("pets.csv")
    knn.save(
        knn.KNeighborsClassifier(1, scale="minmax").fit(frame.iloc[:, :2], frame.kind), "model"
    )
    assert run_knn("predict model queries.csv").out == EXPECTED_OUTPUT
    assert (
        "line 1, column 2: '?' is a missing value" in run_knn("predict model q.csv", q="1,?\n").err
    )
    knn.save(knn.KNeighborsRegressor(1).fit([[0], [9]], [[1, 2], [3, 4]]), "model")
    assert run_knn("predict model q.csv", q="8\n").rows[1] == ["8", "3.0", "4.0"]


def test_neighbors_count_from_1_use_every_column_and_do_not_scale(run_knn):
    result = run_knn("neighbors a.csv q.csv -k 2", a="0,0\n3,4\n30,40\n", q="3,4\n36,48\n")
    assert result.out == "query,rank,row,distance\n1,1,2,0.0\n1,2,1,5.0\n2,1,3,10.0\n2,2,2,55.0\n"
    assert run_knn("neighbors a.csv q.csv -k 1 --scale minmax", q="30,0\n").rows[1][2:] == [
        "2",
        repr(math.sqrt(0.9 * 0.9 + 0.1 * 0.1)),
    ]


def test_neighbors_keep_the_rows_that_have_no_label(run_knn):
    rows = run_knn("neighbors a.csv q.csv -k 1 --label y", a="x,y\n1,\n5,b\n", q="1\n5\n").rows
    assert [row[2] for row in rows[1:]] == ["1", "2"]


def test_radius_is_inclusive_and_k_limits_the_count(run_knn):
    result = run_knn("neighbors a.csv q.csv --radius 2", a="0\n1\n2\n3\n", q="50\n0\n")
    assert result.rows[1:] == [
        ["2", "1", "1", "0.0"],
        ["2", "2", "2", "1.0"],
        ["2", "3", "3", "2.0"],
    ]
    assert run_knn("neighbors a.csv q.csv --radius 2 -k 2").rows == result.rows[:3]


@pytest.mark.parametrize(
    "cities",
    [
        "lat,lon\n48.8566,2.3522\n35.68,139.69\n",
        "longitude,latitude\n2.3522,48.8566\n139.69,35.68\n",
    ],
)
def test_haversine_reads_degrees_and_writes_kilometers(run_knn, cities):
    london = "lat,lon,latitude,longitude\n51.5074,-0.1278,51.5074,-0.1278\n"
    rows = run_knn("neighbors a.csv q.csv --metric haversine", a=cities, q=london).rows
    angles = haversine_distances(
        np.radians([[51.5074, -0.1278], [48.8566, 2.3522], [35.68, 139.69]])
    )
    assert [float(row[3]) for row in rows[1:]] == pytest.approx(6371.0088 * angles[0, 1:])
    for count in (2, 3):
        radius = rows[count - 1][3]
        assert (
            run_knn("neighbors a.csv q.csv --metric haversine --radius", radius).rows
            == rows[:count]
        )


def test_haversine_model_reads_degrees_across_the_date_line(run_knn):
    assert (
        run_knn("fit a.csv --metric haversine -k 1 -o m", a="0,179,far\n0,-170,near\n").status == 0
    )
    assert run_knn("predict m q.csv", q="0,-179\n").rows[1][-1] == "far"
