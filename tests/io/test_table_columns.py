"""The type and the role of each column of a table."""

import pickle
import re
import unicodedata

import pytest

import reference

PETS = (
    "id,name,coat,mass,kind\n7,Tom,long,1,cat\n9,Rex,short,NA,dog\n8,Kit,?,2,cat\n3,Bo,long,9,dog\n"
)


def test_ids_are_excluded_text_is_encoded_and_missing_values_are_imputed(read_content):
    table = read_content(PETS + "4,Al,long,100,\n")
    assert table.features == ["coat=long", "coat=short", "mass"]
    assert table.X == [[1, 0, 1], [0, 1, 2], [0, 0, 2], [1, 0, 9]]
    assert table.notes == [
        "4 rows; label: kind; 2 features: coat, mass",
        "one-hot encoded: coat (2)",
        "1 missing cell given the training median: mass",
        "1 missing cell given no category: coat",
        "left out 1 row without a label",
        "left out as ids: id, name",
    ]


def test_duplicates_are_counted_and_kept(read_content):
    table = read_content("1,?,a\n1,?,a\n1.0,?,a\n1,?,b\n-1,2,a\n-2,2,a\n")
    assert len(table.X) == 6
    assert table.notes[0].startswith("6 rows (2 duplicates)")


def test_id_suffix_marks_an_id_only_if_values_are_unique(read_content):
    table = read_content("PassengerId,shop_id,acid,y\n1,5,1,a\n2,5,2,b\n3,6,3,a\n")
    assert table.features == ["shop_id", "acid"]


@pytest.mark.parametrize("label", ["coat", "COAT", 3, "3"])
def test_column_is_found_by_name_or_by_number_from_1(read_content, label):
    assert read_content(PETS, label).y == ["long", "short", "long"]


def test_dropping_the_last_column_moves_the_label(read_content):
    table = read_content("a,b,kind,note\n1,2,x,hm\n3,4,y,hm\n", drop=["note", 1])
    assert (table.X, table.y) == ([[2], [4]], ["x", "y"])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("cat,1,2\ncat,2,1\ndog,3,2\n", "is numeric while there are text classes in column 1"),
        ("1,0.5\n2,1\n", "has fractions"),
        ("".join(f"1,{n}\n" for n in range(21)), "has 21 different numbers"),
        ("x,id\n1,1\n2,2\n", "is an id"),
    ],
)
def test_ambiguous_label_error_names_both_options(read_content, text, reason):
    with pytest.raises(ValueError, match=f"{reason}.*--label.*--regress"):
        read_content(text)
    assert read_content(text, regress=True).y[-1] == float(text.split(",")[-1])


def test_twenty_numbers_are_classes_even_beside_a_text_id(read_content):
    assert len(set(read_content("".join(f"row{n},1,{n}\n" for n in range(20))).y)) == 20


def test_explicit_label_with_fractions_suggests_regress(read_content):
    with pytest.raises(ValueError, match="has fractions; predict it as a number with --regress"):
        read_content("1,1.1\n2,1.10\n", 2)
    assert read_content("1,1.1\n2,1.10\n", 2, text=2).y == ["1.1", "1.10"]


def test_labels_are_as_written_and_sort_as_numbers(knn, read_content):
    table = read_content("1,10\n2,007\n3,-1\n4,+9\n5,2.0\n")
    assert table.y == ["10", "007", "-1", "+9", "2.0"]
    model = pickle.loads(pickle.dumps(knn.KNeighborsClassifier(2).fit(table.X, table.y)))
    assert sorted(model.classes_) == model.classes_ == ["-1", "2.0", "007", "+9", "10"]
    assert max(table.y) == "10"


def test_labels_sort_as_text_unless_all_are_numbers(read_content):
    assert sorted(read_content("1,10\n2,9\n3,x\n").y) == ["10", "9", "x"]


def test_equivalent_spellings_are_one_class(read_content):
    assert read_content("1,1\n2,1.0\n3,2\n").y == ["1", "1", "2"]
    assert read_content(f"1,é\n2,{unicodedata.normalize('NFD', 'é')}\n3,e\n").y == ["é", "é", "e"]


def test_rare_spelling_variant_is_rejected_but_single_letters_are_case_sensitive(read_content):
    misspelled = "1,cat\n2,cat\n3,cat\n4,Cat\n"
    with pytest.raises(
        ValueError, match="line 4, column 2: 'Cat' looks like a misspelling of 'cat'"
    ):
        read_content(misspelled)
    assert read_content(misspelled, text=2).y[-1] == "Cat"
    assert read_content("1,a\n2,a\n3,a\n4,A\n").y[-1] == "A"


@pytest.mark.parametrize(
    "typo", ["1.2.3", "4O", "abc", "1_0", "inf", "1e999", "-", "5 kg", '"2,5"']
)
@pytest.mark.parametrize("header", ["", "mass,height,kind\n"])
@pytest.mark.parametrize("row", [0, 1, 3])
def test_typo_error_gives_line_column_and_cell(read_content, typo, header, row):
    rows = ["1.5,2,a", "2.5,3,b", "3.5,4,a", "4.5,5,b"]
    rows[row] = typo + rows[row][3:]
    location = f"line {row + 1 + bool(header)}, column 1"
    with pytest.raises(ValueError, match=f"{location}.*{re.escape(repr(typo.strip(chr(34))))}"):
        read_content(header + "\n".join(rows))


@pytest.mark.parametrize(
    "column",
    [
        ["1", "2x"],
        ["1..5", "2,,5", "3"],
        ["1", "2", "n.d.", "n.d.", "n.d."],
        ["5 kg", "6.50 kg", "7 kg"],
        ["5%", "6%", "$7"],
    ],
)
def test_many_typos_do_not_make_a_column_text(read_content, column):
    with pytest.raises(ValueError, match="is not a number"):
        read_content("x;z;kind\n" + "".join(f"{cell};1;a\n" for cell in column))


def test_typo_among_numeric_labels_is_an_error(read_content):
    with pytest.raises(ValueError, match="line 21, column 2: 'l' is not a number"):
        read_content("5,0\n6,1\n" * 10 + "7,l\n")


def test_numbers_can_be_declared_categories(read_content):
    table = read_content("doors,y\n2,a\n10,b\n5more,a\n2,b\n", text="doors")
    assert table.features == ["doors=10", "doors=2", "doors=5more"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "color"}, "--label color is not a column; expected id, name"),
        ({"label": 0}, "1 to 5"),
        ({"drop": 6}, "--drop 6 is not a column"),
        ({"label": 3, "drop": "coat"}, "the same column"),
        ({"regress": True}, r"line 2, column 5 \(kind\): 'cat' is not a number"),
        ({"encoding": "klingon"}, "--encoding klingon"),
    ],
)
def test_invalid_option_error_names_the_option(read_content, options, message):
    with pytest.raises(ValueError, match=message):
        read_content(PETS, **options)


@pytest.mark.parametrize(
    "queries",
    [
        "mass,extra,COAT\n5,x,short\n,y,curly\n",
        "1,Al,Short,5,dog\n2,Jo,curly,?,cat\n",
        "1,Al,short,5\n2,Jo,,\n",
        "short;5,0\nNA;NA\n",
        "Co at,Mass,age\n,(kg),-\nshort,5,1\n,,2\n",
    ],
)
def test_queries_are_encoded_by_the_training_schema(read_content, queries):
    assert read_content(queries, like=read_content(PETS), labelled=False).X == [
        [0, 1, 5],
        [0, 0, 2],
    ]


def test_trailing_empty_query_cell_is_missing_or_padding(read_content):
    with_id = read_content("7,1,10,a\n8,2,20,b\n9,3,30,a\n", drop=1)
    assert read_content("5,4,\n", like=with_id, labelled=False).X == [[4, 20]]
    label_first = read_content("a,1,10\nb,2,20\na,3,30\n", 1)
    assert read_content("4,40,\n", like=label_first, labelled=False).X == [[4, 40]]


def test_single_column_of_decimal_commas_is_not_split(read_content):
    first = read_content("x;kind\n0,5;a\n")
    assert read_content("x\n1,5\n2,25\n", like=first, labelled=False).X == [[1.5], [2.25]]
    assert read_content("1,5\n2\n", decimal="comma", labelled=False).X == [[1.5], [2]]


def test_non_numeric_query_row_is_not_skipped_as_units(read_content):
    first = read_content("a,b,kind\n1,2,x\n")
    with pytest.raises(ValueError, match="line 2, column 1"):
        read_content("a,b\none,two\n3,4\n", like=first, labelled=False)


def test_query_labels_use_the_training_spelling(read_content):
    queries = read_content("1,2.0\n2,10\n3,\n", like=read_content("1,2\n2,10\n"))
    assert (queries.X, sorted(queries.y)) == ([[1], [2]], ["2", "10"])


@pytest.mark.parametrize(
    ("name", "options", "shape", "classes", "first"),
    [
        ("tables/iris.data", {}, (150, 4), 3, [5.1, 3.5]),
        ("tables/wine.data", {"label": 1}, (178, 13), 3, [14.23, 1.71]),
        ("tables/winequality-red-decimal-comma.csv", {}, (1599, 11), 6, [7.4, 0.7]),
        ("tables/wdbc-trailing-comma.csv", {"label": "diagnosis"}, (569, 30), 2, [17.99, 10.38]),
        ("tables/breast-cancer-wisconsin.data", {"drop": 1}, (699, 9), 2, [5, 1]),
        ("tables/penguins.csv", {"label": "species"}, (344, 10), 3, [0, 0, 1, 39.1]),
        ("tables/heart-r-rownames.csv", {}, (303, 18), 2, [63, 1]),
        ("tables/ecoli.data", {}, (336, 7), 8, [0.49, 0.29]),
        ("tables/seeds_dataset.txt", {}, (210, 7), 3, [15.26, 14.84]),
        ("book/datingTestSet.txt", {}, (1000, 3), 3, [40920, 8.326976]),
        ("book/datingTestSet2.txt", {}, (1000, 3), 3, [40920, 8.326976]),
        ("sets/abalone.csv", {"regress": True}, (4177, 10), 28, [0, 0, 1, 0.455]),
        ("sets/letter-recognition.data", {"label": 1}, (20000, 16), 26, [2, 8]),
        ("sets/shuttle_train.csv", {}, (43500, 9), 7, [50, 21]),
        ("sets/mnist_5k.csv.gz", {}, (5000, 784), 10, [0, 0]),
    ],
)
@pytest.mark.filterwarnings("ignore:.*left out")
def test_public_tables_have_the_expected_shape(data, name, options, shape, classes, first):
    table = reference.read_table(data / name, **options)
    assert (len(table.X), len(table.features)) == shape
    assert (len(set(table.y)), table.X[0][: len(first)]) == (classes, first)
