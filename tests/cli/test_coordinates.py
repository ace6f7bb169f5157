"""Latitude and longitude under `--metric haversine`."""

import pytest

# From (60 N, 10 E), row 1 is 1.5 degrees east, and row 2 is 1 degree north.
ROWS = "11.5,60\n10,61\n"
NEIGHBORS = "neighbors a.csv q.csv -k 1 --metric haversine"


def get_nearest(result):
    [(_, _, row, distance, *_)] = result.rows[1:]
    return int(row), round(float(distance), 2)


@pytest.mark.parametrize(
    "header",
    ["X,Y", "decimalLongitude,decimalLatitude", "Längengrad,Breitengrad", "lng,b", "lon_y,lat_y"],
)
def test_names_show_the_order_of_the_coordinates(run_knn, header):
    for queries in (f"{header}\n10,60\n", "Latitude,longitude,y\n60,10,0\n", "10,60\n"):
        assert get_nearest(run_knn(NEIGHBORS, a=f"{header}\n{ROWS}", q=queries)) == (1, 83.39)


def test_header_that_does_not_show_the_order_requires_features(run_knn):
    result = run_knn(NEIGHBORS, a=f"a,b\n{ROWS}", q="a,b\n10,60\n")
    assert result.status == 1 and "--features LATITUDE,LONGITUDE" in result.err
    assert get_nearest(run_knn(NEIGHBORS, "--features", "b,a")) == (1, 83.39)


def test_table_without_a_header_has_the_latitude_first(run_knn):
    result = run_knn(NEIGHBORS, a="60,11.5\n61,10\n", q="lon,lat\n10,60\n")
    assert get_nearest(result) == (1, 83.39)


def test_row_without_coordinates_is_not_a_neighbor_and_has_none(run_knn):
    towns = "name,lat,lon\nAsh,10,10\nDale,,\nFen,25,\nBirch,20,40\nCedar,30,20\nElm,50,70\n"
    result = run_knn(NEIGHBORS, a=towns, q="name,lat,lon\nq,,\np,25,31\nr,25,\ns,,\n")
    assert get_nearest(result) == (4, 1078.37) and result.rows[1][0] == "2"
    assert "a.csv: left out 2 rows without coordinates" in result.err
    assert "q.csv: left out 3 rows without coordinates" in result.err
    assert "median" not in result.err


def test_row_without_any_value_is_not_a_neighbor_under_other_metrics(run_knn):
    result = run_knn("neighbors a.csv q.csv -k 1", a="0,0\nNA,NA\n10,10\n", q="5,4\nNA,NA\n")
    assert get_nearest(result) == (1, 6.4)


def test_query_without_coordinates_gets_no_prediction(run_knn, knn):
    towns, queries = "lat,lon,zone\n0,0,a\n50,50,b\n", "lat,lon,zone\n,1,a\n49,49,b\n"
    assert run_knn("fit a.csv --metric haversine -k 1 -o model", a=towns, q=queries).status == 0
    rows = run_knn("predict model q.csv --proba").rows
    assert [row[3:] for row in rows[1:]] == [["", "", ""], ["b", "0.0", "1.0"]]
    assert run_knn("evaluate a.csv --test q.csv --metric haversine --json").json["tested"] == 1
    with pytest.warns(UserWarning, match="1 row without coordinates"):
        assert knn.read_table("q.csv", like=knn.load("model")).y == ["b"]
