"""Cells as people write them: units, dates, decimal marks, missing values and totals."""

import statistics
from datetime import date

import pytest


def make_column(cells, delimiter=","):
    """Return a table whose first column holds `cells`, beside an alternating label."""
    rows = [f'"{cell}"{delimiter}{"ab"[n % 2]}\n' for n, cell in enumerate(cells)]
    return f"x{delimiter}y\n" + "".join(rows)


def get_values(table):
    return [row[0] for row in table.X]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["5%", "6.5 %", "-7%"], [5, 6.5, -7]),
        (["$5", "-$6.50", "($1,200.00)", ""], [5, -6.5, -1200, -6.5]),
        (["R$ 1.234,50", "R$ 7,00"], [1234.5, 7]),
        (["12,5\u00a0€", "1.200\u00a0€"], [12.5, 1200]),
        (["₹41,250", "₹1,20,000"], [41_250, 120_000]),
        (["CHF 3.50", "CHF 4"], [3.5, 4]),
    ],
)
@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_sign_that_a_column_shares_is_ignored(read_content, cells, expected, delimiter):
    content = make_column(cells, delimiter)
    assert get_values(read_content(content)) == expected
    assert get_values(read_content(content.partition("\n")[2])) == expected


@pytest.mark.parametrize("cell", ["€7", "7", "7%"])
def test_mixed_signs_are_rejected(read_content, cell):
    with pytest.raises(ValueError, match=rf"line 4.*'{cell}' is not a number in \$"):
        read_content(make_column(["$5", "$6", cell]))


def test_price_tiers_are_categories(read_content):
    assert read_content(make_column(["$", "$$", "$"])).features == ["x=$", "x=$$"]


def test_query_sign_must_not_contradict_the_training_table(read_content):
    prices, plain = read_content(make_column(["$5", "$6"])), read_content(make_column([5, 6]))
    for table, cell in [(prices, "$7"), (prices, "7"), (plain, "$7")]:
        assert read_content(f"x\n{cell}\n", like=table, labelled=False).X == [[7]]
    for table, cell in [(prices, "€7"), (plain, "7%")]:
        with pytest.raises(ValueError, match="has a different unit from the training table"):
            read_content(f"x\n{cell}\n", like=table, labelled=False)


DATES = [date(2010, 9, 10), date(2016, 7, 23), date(1969, 12, 1), date(2010, 9, 10)]
DAYS = [(value - date(1970, 1, 1)).days for value in DATES]


@pytest.mark.parametrize(
    ("template", "offset"),
    [
        *((x, 0) for x in ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y"]),
        *((x, 0) for x in ["%d %b %Y", "%d-%b-%Y", "%B %d, %Y", "%Y-%m-%dT02:00:00+02:00"]),
        ("%A, %B %dth, %Y", 0),
        ("%Y-%m-%d 12:00", 0.5),
        ("%Y-%m-%dT06:00:00.000Z", 0.25),
        ("%m/%d/%Y 6:00 PM", 0.75),
    ],
)
def test_unambiguous_dates_are_days_since_1970(read_content, template, offset):
    table = read_content(make_column([value.strftime(template) for value in DATES]))
    assert get_values(table) == [days + offset for days in DAYS]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2020", "03/04/2020"], "'01/02/2020' may have the day or the month first"),
        (["13/02/20", "14/02/20"], "'13/02/20' is not a valid date with a four-digit year"),
        (["2020-01-01", "2020-01-02", "2020-02-30"], "'2020-02-30' is not a valid date"),
        (["13/02/2020", "14/02/2020", "02/15/2020"], "'02/15/2020' is not a valid date"),
    ],
)
def test_ambiguous_or_invalid_dates_are_rejected(read_content, cells, message):
    with pytest.raises(ValueError, match=f"{message}.*YYYY-MM-DD.*--drop 1"):
        read_content(make_column(cells))


def test_query_dates_use_the_training_order_unless_they_show_another(read_content):
    day_first = read_content(make_column(["13/01/1970", "14/01/1970"]))
    for cells, expected in [("01/02/1970", [31]), ("01/02/1970\n01/13/1970", [1, 12])]:
        assert get_values(read_content(f"x\n{cells}\n", like=day_first, labelled=False)) == expected
    iso = read_content(make_column(["1970-01-13", "1970-01-14"]))
    with pytest.raises(ValueError, match="may have the day or the month first"):
        read_content("x\n01/02/1970\n", like=iso, labelled=False)


@pytest.mark.parametrize("cells", [["1970-01", "1970-02"], ["Jan 1970", "February 1970"]])
def test_month_is_its_first_day(read_content, cells):
    assert get_values(read_content(make_column(cells))) == [0, 31]


def test_version_numbers_are_categories(read_content):
    assert read_content(make_column(["1.2.10", "1.3.11"] * 2)).features == ["x=1.2.10", "x=1.3.11"]


@pytest.mark.parametrize(
    ("training", "query", "expected"),
    [
        ("45,5;850;a\n60,2;1.450;b\n", "120;1.450", 1450),
        ("45,5;850;a\n60,2;1.450;b\n", "120.5;1.450", 1.45),
        ("45.5;850;a\n60.2;1,450;b\n", "120;1,450", 1450),
        ("45;1,450;a\n60;2,500;b\n", "120\t1,450", 1.45),
        ("45;850;a\n60;990;b\n" * 150 + "1,5;2;a\n", "120;1.450", 1450),
    ],
)
def test_queries_use_the_training_mark_unless_they_show_another(
    read_content, training, query, expected
):
    assert read_content(query, like=read_content(training), labelled=False).X[0][1] == expected


def test_points_before_three_digits_between_semicolons_require_decimal(read_content):
    content = "area;rent;kind\n45;850;a\n120;1.450;b\n"
    with pytest.raises(ValueError, match=r"\(rent\): '1.450' may have a decimal point.*--decimal"):
        read_content(content)
    assert read_content(content, decimal="comma").X[1] == [120, 1450]
    assert read_content(content, decimal="point").X[1] == [120, 1.45]
    assert read_content(content.replace("850", "8.5")).X[1] == [120, 1.45]


def test_one_name_above_numbers_with_commas_requires_decimal(read_content):
    with pytest.raises(ValueError, match=r"under 'depth' may be one column.*--decimal"):
        read_content("depth\n10,5\n12,25\n", labelled=False)
    assert read_content("depth\n10,5\n12\n", labelled=False, decimal="comma").X == [[10.5], [12]]
    assert read_content("price\n1,200\n", labelled=False, decimal="point").X == [[1200]]
    assert read_content("Title\n10,5\n", labelled=False, decimal="point").X == [[10, 5]]
    assert read_content("Title\n\n10,5\n", labelled=False).X == [[10, 5]]


def test_all_problems_are_reported_in_one_error(read_content):
    rows = ["1.5,2,3,a", "2.5,4,6,b"] * 4
    rows += ["-,2,3,a", "none,unknown,1o,b", "1,2", "1.5,2,3,a", "1,2,3,4,5"]
    with pytest.raises(ValueError) as error:
        read_content("girth,height,age,tree\n" + "\n".join(rows))
    title, ragged, girth, height, age = str(error.value).splitlines()
    assert title.endswith("table.csv: 4 problems:")
    assert "line 12 has 2 cells, but the other rows have 4 (likewise line 14)" in ragged
    assert "line 10, column 1 (girth): '-' is not a number (likewise 'none')" in girth
    assert "(height): 'unknown'" in height and "(age): '1o'" in age and "--missing WORD" in age


def test_all_problems_of_a_query_table_are_reported_in_one_error(read_content):
    table = read_content("a,b,y\n1,2,p\n3,4,q\n")
    with pytest.raises(ValueError, match=r"(?s)2 problems.*\(a\): '1x'.*\(b\): 'two'"):
        read_content("a,b\n1x,2\n3,two\n", like=table, labelled=False)


def test_missing_words_apply_to_features_labels_and_later_queries(read_content):
    content = "-,-,p,a\n1,-999.0,-,b\n3,10,p,a\n5,20,p,b\n7,30,p,-\n"
    table = read_content(content, missing=["-", -999])
    assert table.X == [[3, 15, 1], [1, 15, 0], [3, 10, 1], [5, 20, 1]]
    assert table.y == ["a", "b", "a", "b"]
    queries = read_content("-999,none,p\n", like=table, labelled=False, missing="none")
    assert queries.X == [[3, 15, 1]]


@pytest.mark.parametrize(
    "footer",
    ["Total,10,3.0", "mean,3.33,1", "Summe,10,", "Total,10,3\nAverage,3.3,1\nSource: survey,,"],
)
def test_totals_are_left_out_of_training_rows_and_queries(read_content, footer):
    content = f"kind,x,y\na,1,0.5\nb,4,1\na,5,1.5\n{footer}\n"
    table = read_content(content, "kind")
    assert table.y == ["a", "b", "a"]
    assert read_content(content, like=table, labelled=False).X == table.X


def test_last_row_is_data_if_its_numbers_are_not_totals(read_content):
    content = "temper,x,y\nkind,1,2\nshy,3,4\nmean,8.5,7\n"
    table = read_content(content, "temper")
    assert table.y == ["kind", "shy", "mean"]
    assert read_content(content, like=table).y == table.y
    assert read_content("temper,x,y\nmean,8.5,7\n", like=table).y == ["mean"]


def test_totals_of_queries_cover_every_batch(read_content):
    table = read_content("x,y,kind\n1,2,a\n3,5,b\n")
    content = "site,x,y\n" + "north,1,2\n" * 100_000 + "Total,100000,200000\n"
    assert len(read_content(content, like=table, labelled=False).X) == 100_000


@pytest.mark.parametrize("row_count", [2, 3, 2_500, 2_501])
@pytest.mark.parametrize("outlier", [0, -1e6, 1e6])
def test_missing_value_gets_the_median_even_if_every_third_row_is_extreme(
    read_content, row_count, outlier
):
    values = [n * n % 1009 + outlier * (n % 3 == 0) for n in range(row_count)]
    table = read_content("x\nNA\n" + "".join(f"{value}\n" for value in values), labelled=False)
    assert table.X[0] == [statistics.median(values)]
