"""A model reads queries with the columns and the encoding that it was trained on."""

from tests.support.paths import ROOT

FIXTURES = ROOT / "tests" / "io" / "fixtures"


def test_version_1_model_keeps_its_counter_and_its_date_categories(run_knn, knn):
    # `knn fit -k 1` of 0.1.0 on 12 rows, where n counts from 0: No is n + 1, planted is
    # 2020-01-01 or 2020-01-02, region cycles through EU, NA and SA, girth is n * n % 7, and tree
    # is ash if n < 6, else oak.
    path = FIXTURES / "version-1-counter-and-dates.knn"
    queries = "No,planted,region,girth\n1,2020-01-01,EU,0\n11,2020-01-01,NA,2\n"
    result = run_knn("predict", path, "q.csv", q=queries)
    assert [row[-1] for row in result.rows] == ["prediction", "ash", "oak"]
    table = knn.read_table("q.csv", like=knn.load(path), labelled=False)
    assert table.features[:4] == ["No", "planted=2020-01-01", "planted=2020-01-02", "region=EU"]
    assert table.X == [[1, 1, 0, 1, 0, 0], [11, 1, 0, 0, 0, 2]]


def test_version_1_model_keeps_x_as_its_latitude(run_knn):
    # `knn fit -k 1 --metric haversine` of 0.1.0 on X,Y,zone: 10,50,north and 50,10,south.
    path = FIXTURES / "version-1-x-as-latitude.knn"
    assert run_knn("predict", path, "q.csv", q="Y,X\n49,11\n").rows[1][-1] == "north"


def test_model_keeps_units_dates_missing_words_and_the_dialect(run_knn):
    rows = "fee;paid;y\n1,5 €;13.01.2020;a\n9 €;13.12.2020;b\n8 €;-;b\n"
    assert run_knn("fit a.csv -k 1 --missing - -o model", a=rows).status == 0
    result = run_knn("predict model q.csv --proba", q="fee;paid\n2 €;01.02.2020\n-;01.12.2020\n")
    assert result.out.splitlines()[1:] == ["2 €;01.02.2020;a;1,0;0,0", "-;01.12.2020;b;0,0;1,0"]
    assert "different unit" in run_knn("predict model q.csv", q="$2;01.02.2020\n").err
