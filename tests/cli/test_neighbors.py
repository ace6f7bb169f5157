"""`knn neighbors` within one table and on a model, and its further columns."""

import math
import random
from itertools import combinations
from pathlib import Path

import pytest

TOWNS = "town,x,y,note,zone\nA,0,0,p,n\nB,3,4,p,n\nC,3,4,q,s\nD,30,40,=q,s\n"


def test_without_queries_each_row_gets_its_nearest_other_rows(run_knn):
    assert run_knn("neighbors a.csv -k 1 --drop note --label zone", a=TOWNS).out.splitlines() == [
        "query,rank,row,distance,query_town,row_town,query_zone,row_zone",
        "1,1,2,5.0,A,B,n,n",
        "2,1,3,0.0,B,C,n,s",
        "3,1,2,0.0,C,B,s,n",
        "4,1,2,45.0,D,B,s,n",
    ]
    assert len(run_knn("neighbors a.csv").rows) == 1 + 4 * 3  # The default k shrinks to fit.
    assert "-k 4 is more than the 3 rows" in run_knn("neighbors a.csv -k 4").err


@pytest.mark.parametrize("batch_size", [7, 2**22])
def test_radius_without_queries_lists_each_pair_once(run_knn, monkeypatch, batch_size):
    monkeypatch.setattr("reference._core.search.BATCH_VALUE_COUNT", batch_size)
    monkeypatch.setattr("reference._cli.neighbors.OUTPUT_BATCH_SIZE", batch_size)
    generator = random.Random(0)
    points = {n: (generator.randrange(9), generator.randrange(9)) for n in range(2, 42)}
    table = "x,y\nNA,NA\n" + "".join(f"{x},{y}\n" for x, y in points.values())
    rows = run_knn("neighbors a.csv --radius 2", a=table).rows[1:]
    expected = [(a, b) for a, b in combinations(points, 2) if math.dist(points[a], points[b]) <= 2]
    assert sorted((int(row[0]), int(row[2])) for row in rows) == expected


def test_k_with_a_radius_keeps_a_pair_that_only_the_later_row_lists(run_knn):
    rows = run_knn("neighbors a.csv --radius 5 -k 1", a="10\n11\n14\n50\n").rows
    assert rows[1:] == [["1", "1", "2", "1.0"], ["3", "1", "2", "3.0"]]


def test_show_adds_columns_of_either_table_as_text(run_knn):
    line = "neighbors a.csv q.csv -k 1 --features x,y --show note,age --show 2"
    assert run_knn(line, a=TOWNS, q="y,x,age,who\n40,30,7,@me\n").out.splitlines() == [
        "query,rank,row,distance,row_town,query_who,row_note,query_age,query_x,row_x",
        "1,1,4,0.0,D,'@me,'=q,7,30,30",
    ]


def test_model_searches_with_its_scaling_and_k(run_knn):
    run_knn("fit pets.csv -k 2 -o model")
    queries = "height,mass,kind\n150,3,cat\n"
    header, *rows = run_knn("neighbors model q.csv --show mass", q=queries).rows
    assert header[4:] == ["query_kind", "row_kind", "query_mass", "row_mass"]
    assert [row[2] for row in rows] == ["3", "1"] and rows[1][4:] == ["cat", "cat", "3", "1"]
    assert [float(row[3]) for row in rows] == pytest.approx([0.25, math.hypot(0.25, 0.25)])
    assert len(run_knn("neighbors model q.csv -k 5").rows) == 6
    assert [row[2] for row in run_knn("neighbors model q.csv --radius 0.3").rows[1:]] == ["3"]
    assert "--scale cannot be used" in run_knn("neighbors model q.csv --scale none").err


@pytest.mark.parametrize("scale", ["minmax", "standard", "none"])
def test_model_shows_its_features_as_the_table_has_them(run_knn, scale):
    table = "x,c,y\n0,p,a\n-0.7,q,a\n1234.567,,b\n0.1,p,b\n"
    run_knn(f"fit a.csv -k 1 --scale {scale} -o model", a=table)
    rows = run_knn("neighbors model a.csv --show x,c").rows[1:]
    assert [[row[7], row[9]] for row in rows] == [line.split(",")[:2] for line in table.split()[1:]]


def test_unscaled_search_says_why_it_differs_from_predict(run_knn):
    line = "neighbors pets.csv queries.csv --label kind"
    assert "not scaled, so height" in run_knn(line).err
    assert "not scaled" not in run_knn(line, "--scale", "none").err


def test_penguin_neighbors_of_a_model_are_the_voters(run_knn, data):
    path = data / "tables" / "penguins.csv"
    run_knn("fit --label species -k 7 --distance-ties first -o model", path)
    header, *predictions = run_knn("predict --proba model", path).rows
    neighbors = run_knn("neighbors model", path).rows[1:]
    for number, row in enumerate(predictions):
        species = [neighbor[-1] for neighbor in neighbors[7 * number : 7 * number + 7]]
        assert float(row[header.index("p(Adelie)")]) == pytest.approx(species.count("Adelie") / 7)


def test_bitmaps_are_identified_by_file_name(run_knn):
    Path("a").mkdir()
    for name, text in {"1_0": "01", "0_0": "11"}.items():
        Path("a", f"{name}.txt").write_text(text)
    assert run_knn("neighbors a a -k 2").rows[2] == ["1", "2", "2", "1.0", "0_0.txt", "1_0.txt"]
