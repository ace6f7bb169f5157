"""Ids, row counters, copies of the label, implausible labels, and the options that settle them."""

import warnings

import pytest

import reference

GIRTHS = [n * n % 7 + 0.5 for n in range(30)]
TREES = ["ash"] * 10 + ["elm"] * 10 + ["oak"] * 10


def make_table(**columns):
    """Return CSV with the given columns, then girth and tree, as long as the shortest."""
    columns = {**columns, "girth": GIRTHS, "tree": columns.pop("tree", TREES)}
    columns["tree"] = columns.pop("tree")
    rows = [columns, *zip(*columns.values())]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize("template", ["{}", "{:03}", "{}.0"])
def test_row_counter_is_left_out_whatever_its_name(read_content, start, template):
    content = make_table(plot=[template.format(n + start) for n in range(30)])
    table = read_content(content)
    assert (table.features, table.notes[-1]) == (["girth"], "left out as row numbers: plot")
    assert read_content(content.partition("\n")[2]).features == ["column 2"]
    assert read_content(content, features="plot,girth").features == ["plot", "girth"]


def test_row_counter_is_recognized_across_unlabeled_rows_and_above_totals(read_content):
    content = make_table(plot=range(1, 31), tree=[*TREES[:5], "", *TREES[6:]])
    assert read_content(content + f"Total,{sum(GIRTHS)},\n").features == ["girth"]


def test_row_counter_is_kept_if_it_is_the_only_feature(read_content):
    assert read_content(make_table(day=range(1, 31)), drop="girth").features == ["day"]


def test_row_counter_in_a_small_table_is_left_out_only_under_a_counter_name(read_content):
    assert read_content(make_table(hours=range(1, 11), tree="ab" * 5)).features[0] == "hours"
    assert read_content(make_table(No=range(1, 11), tree="ab" * 5)).features == ["girth"]


@pytest.mark.parametrize(
    "values",
    [
        range(1990, 2020),
        range(18, 48),
        [n / 2 for n in range(30)],
        [7 * n % 30 for n in range(30)],
        [n // 15 for n in range(30)],
        [f"${n + 100}" for n in range(30)],
        [f"2020-01-{n + 1:02}" for n in range(30)],
    ],
)
def test_ordinary_sorted_or_unique_numbers_are_features(read_content, values):
    assert read_content(make_table(x=values)).features == ["x", "girth"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("plot", [f"plot {'abcde'[n % 5]}{'abcde'[n // 5]}" for n in [*range(25), *range(5)]]),
        ("ticket", [f"PC {n}" if n % 4 == 0 else 1000 + 37 * n for n in range(30)]),
        ("owner_id", [500 + 3 * (n % 28) for n in range(30)]),
    ],
)
def test_text_and_codes_that_hardly_repeat_are_ids(read_content, name, values):
    table = read_content(make_table(**{name: values}))
    assert (table.features, table.notes[-1]) == (["girth"], f"left out as ids: {name}")


def test_text_that_repeats_is_categorical(read_content):
    assert len(read_content(make_table(plot=[f"p{n % 15}" for n in range(30)])).features) == 16


def test_typo_among_unique_integers_does_not_make_them_ids(read_content):
    with pytest.raises(ValueError, match="'l23' is not a number"):
        read_content(make_table(mass=["l23", *range(100, 400, 7)]))


@pytest.mark.parametrize("codes", [[3, 1, 2], ["A", "E", "O"]])
def test_copy_of_the_label_is_rejected_until_dropped_or_listed(read_content, codes):
    content = make_table(code=["", *(codes[n // 10] for n in range(1, 30))])
    with pytest.raises(ValueError, match=r"code matches the classes.*--drop 1.*--features"):
        read_content(content)
    assert read_content(content, drop="code").features == ["girth"]
    assert read_content(content, features=["girth", "code"]).features[1].startswith("code")


def test_feature_that_separates_a_small_table_or_misses_one_row_is_kept(read_content):
    assert len(read_content(make_table(barks=[0, 1] * 5, tree="ab" * 5)).features) == 2
    assert len(read_content(make_table(code=[n // 10 for n in range(29)] + [0])).features) == 2


@pytest.mark.parametrize("name", ["class", "Label", "TARGET"])
def test_column_named_as_a_label_makes_the_last_column_ambiguous(read_content, name):
    content = make_table(**{name: "xy" * 15})
    with pytest.raises(ValueError, match=f"another is named {name}; name the label with --label"):
        read_content(content)
    assert read_content(content, name).y[:2] == ["x", "y"]
    assert read_content(content, "tree").y == read_content(content, drop=1).y == TREES


@pytest.mark.parametrize("options", [{}, {"label": "tree"}, {"text": "tree"}, {"regress": True}])
def test_constant_label_is_rejected(read_content, options):
    with pytest.raises(ValueError, match=r"has only one (class|value), '7'.*--label"):
        read_content(make_table(tree=[7] * 30), **options)


@pytest.mark.parametrize("template", ["${}.00", "{}%", "{} kg", "{}"])
@pytest.mark.parametrize("label", [None, "tree"])
def test_quantity_as_label_requires_regress_or_text(read_content, template, label):
    content = make_table(tree=[template.format(40 + n % 25) for n in range(30)])
    with pytest.raises(ValueError, match="--regress"):
        read_content(content, label)
    assert len(set(read_content(content, label, text="tree").y)) == 25


def test_price_is_a_regression_target(read_content):
    assert read_content("x,price\n1,$90.50\n5,$41\n", regress=True).y == [90.5, 41]


def test_last_column_of_0_and_1_is_the_label_beside_text_features(read_content):
    assert read_content("sex,age,bought\nM,43,0\nF,55,1\nM,67,1\n").y == ["0", "1", "1"]


def test_na_among_upper_case_codes_is_a_value_in_training_and_in_queries(read_content):
    table = read_content("region,x,continent\nNA,1,EU\nEU,5,NA\nAPAC,2,SA\nEU,4,NA\n")
    assert table.features == ["region=APAC", "region=EU", "region=NA", "x"]
    assert table.y == ["EU", "NA", "SA", "NA"]
    queries = read_content("NA,3,NA\n", like=table)
    assert (queries.X, queries.y) == ([[0, 0, 1, 3]], ["NA"])


@pytest.mark.parametrize("classes", [("YES", "NO"), ("MALE", "FEMALE"), ("M", "F"), ("Eu", "Sa")])
def test_na_among_other_text_is_missing_unless_the_column_is_text(read_content, classes):
    content = "x,y\n1,{}\n5,{}\n3,NA\n".format(*classes)
    assert read_content(content).y == list(classes)
    assert read_content(content, text="y").y == [*classes, "NA"]
    assert read_content(content, text="y", missing="NA").y == list(classes)


def test_features_selects_and_orders_columns_and_the_label_is_the_last_other(read_content):
    table = read_content("id,a,kind,b\n7,1,x,2\n9,3,y,4\n", features=["b", 1])
    assert (table.features, table.X, table.y) == (["b", "id"], [[2, 7], [4, 9]], ["x", "y"])
    assert read_content("5,0,6\n", like=table, labelled=False).X == [[6, 5]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": "girth", "drop": "girth"}, "--features names a column twice, or one that"),
        ({"features": "girth,1"}, "--features names a column twice"),
        ({"features": "girth", "label": "girth"}, "--label and --features name the same"),
        ({"features": "girth,tree"}, "no column is left to use as the label"),
        ({"features": "height"}, "--features height is not a column"),
    ],
)
def test_conflicting_features_are_rejected(read_content, options, message):
    with pytest.raises(ValueError, match=message):
        read_content(make_table(), **options)


def test_everything_left_out_is_a_warning_at_the_call(knn, tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("Title\nid,x,note,y\n1,1,,a\n2,2,,b\n3,3,,\nTotal,6,,\n")
    with pytest.warns(UserWarning) as records:
        knn.read_table(path)
    assert {record.filename for record in records} == {__file__}
    assert [str(record.message).removeprefix(f"{path}: ") for record in records] == [
        "skipped above the data: line 1",
        "left out line 6, as totals or a remark",
        "left out 1 row without a label",
        "left out as ids: id",
        "left out as empty: note",
    ]


def test_clean_table_and_dropped_columns_give_no_warning(tmp_path):
    (path := tmp_path / "table.csv").write_text(make_table(plot=range(30)))
    with warnings.catch_warnings(action="error"):
        assert reference.read_table(path, drop="plot").features == ["girth"]
