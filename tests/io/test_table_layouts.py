"""One table in many layouts, which must all give the same result."""

import bz2
import gzip
import lzma
from compression import zstd

import pytest

import reference

CLEAN = "mass,height,kind\n1.5,20,cat\n-2.25,30,dog\n3.5,45,cat\n4,50,dog\n"
HEADERLESS = CLEAN.partition("\n")[2]
X = [[1.5, 20], [-2.25, 30], [3.5, 45], [4, 50]]
Y = ["cat", "dog", "cat", "dog"]


def format_cells(transform, delimiter=",", text=CLEAN):
    return "".join(delimiter.join(map(transform, row.split(","))) + "\n" for row in text.split())


def use_decimal_comma(cell):
    return cell.replace(".", ",")


WITH_HEADER = {
    "clean": CLEAN,
    "tabs": format_cells(str, "\t"),
    "semicolons": format_cells(str, ";"),
    "bars": format_cells(str, "|"),
    "single spaces": format_cells(str, " "),
    "aligned left": format_cells("{:8}".format, ""),
    "aligned right": format_cells("{:>8}".format, ""),
    "spaces and tabs": format_cells(str, " ").replace(" cat", "\tcat").replace(" dog", "\tdog"),
    "space after commas": format_cells(str, ", "),
    "tab after commas": format_cells(str, ",\t"),
    "stray spaces": format_cells(" {} ".format),
    "no-break spaces": format_cells("{}\u00a0".format),
    "quotes": format_cells('"{}"'.format),
    "quotes and spaces": format_cells(' "{}" '.format),
    "decimal commas, semicolons": format_cells(use_decimal_comma, ";"),
    "decimal commas, tabs": format_cells(use_decimal_comma, "\t"),
    "decimal commas, spaces": format_cells(use_decimal_comma, " "),
    "decimal commas, quoted": format_cells(lambda cell: f'"{use_decimal_comma(cell)}"'),
    "typographic minus": CLEAN.replace("-", "−"),
    "exponents": CLEAN.replace("20", "2.0E+01"),
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank rows": "\n" + CLEAN.replace("\n", "\n \n") + ",,\n,,\n",
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "trailing comma in the header": CLEAN.replace("kind", "kind,"),
    "trailing comma in the rows": "mass,height,kind\n" + HEADERLESS.replace("\n", ",\n"),
    "trailing comma in one row": CLEAN.replace("45,cat", "45,cat,"),
    "empty first column": "," + CLEAN.replace("\n", "\n,").rstrip(","),
    "empty middle column": format_cells(str, ",,"),
    "a doubled tab": format_cells(str, "\t").replace("30\t", "30\t\t"),
    "tabs doubled in every row": "mass\theight\tkind\n" + format_cells(str, "\t\t", HEADERLESS),
    "title": "Pets\n" + CLEAN,
    "title with a comma": "Pets, weighed in 2020\n" + CLEAN,
    "title as wide as the table": "Pets, weighed, measured\n\n" + CLEAN,
    "title as wide, spaces": "Some nice pets\n" + format_cells(str, " "),
    "padded title": "Pets,,\n,,\n" + CLEAN,
    "export details": "Exported:,2020-01-02\nRows:,4\n\n" + CLEAN,
    "comments": "# Pets\n# by mass, height, kind\n" + CLEAN + "# the end\n",
    "commented header": "# " + format_cells(str, " "),
    "separator line": "sep=;\n" + format_cells(str, ";"),
    "units": CLEAN.replace("kind\n", "kind\nkg,cm,\n"),
    "rule": format_cells(str, " ").replace("kind\n", "kind\n---- ------ ----\n"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "totals": CLEAN + "Total,145,\n",
    "R's row names": 'mass,height,kind\n"1",1.5,20,cat\n"2",-2.25,30,dog\n"3",3.5,45,cat\n'
    '"4",4,50,dog\n',
    "a data frame's index": ",mass,height,kind\n0,1.5,20,cat\n1,-2.25,30,dog\n2,3.5,45,cat\n"
    "3,4,50,dog\n",
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
}
WITHOUT_HEADER = {
    "clean": HEADERLESS,
    "BOM": "\ufeff" + HEADERLESS,
    "title": "Pets\n" + HEADERLESS,
    "padded title": "Pets,,\n" + HEADERLESS,
    "title of many words, spaces": "The pets of our street\n" + format_cells(str, " ", HEADERLESS),
    "decimal commas, semicolons": format_cells(use_decimal_comma, ";", HEADERLESS),
    "decimal commas, spaces": format_cells(use_decimal_comma, " ", HEADERLESS),
    "a doubled tab in row 1": format_cells(str, "\t", HEADERLESS).replace("20\t", "20\t\t"),
}


@pytest.mark.parametrize("layout", WITH_HEADER)
def test_every_layout_with_a_header_gives_the_same_table(read_content, layout):
    table = read_content(WITH_HEADER[layout])
    assert (table.X, table.y, table.features) == (X, Y, ["mass", "height"])


@pytest.mark.parametrize("layout", WITHOUT_HEADER)
def test_every_layout_without_a_header_keeps_its_first_row(read_content, layout):
    table = read_content(WITHOUT_HEADER[layout])
    assert (table.X, table.y, table.features) == (X, Y, ["column 1", "column 2"])


@pytest.mark.parametrize("names", ["0,1,2", "2019,2020,kind", "400,410,class", "1st,2nd,class"])
def test_numbers_can_be_names(read_content, names):
    rows = "".join(f"{n}.5,{n % 3}.25,{'ab'[n % 2]}\n" for n in range(12))
    table = read_content(f"{names}\n{rows}")
    assert (len(table.X), table.features) == (12, names.split(",")[:2])


@pytest.mark.parametrize(
    "text",
    ["1,2,3,a\n4,5,6,b\n7,8,9,b\n", "0,1,2\n3,4,1\n5,6,1\n", "0,1,a\n", "NA,?,a\n1,2,a\n3,5,b\n"],
)
def test_small_numbers_in_row_1_are_data(read_content, text):
    assert len(read_content(text).X) == text.count("\n")


def test_header_is_detected_in_a_table_without_numbers(read_content):
    rows = "sunny,hot,no\nrain,hot,yes\nsunny,mild,yes\nrain,mild,no\n"
    assert (
        read_content(rows).y
        == read_content("sky,heat,play\n" + rows).y
        == ["no", "yes", "yes", "no"]
    )


def test_header_option_overrides_detection(read_content):
    assert read_content("7,3,9\n1,2,0\n", header=True).features == ["7", "3"]
    assert read_content("a,x\nb,y\nb,y\n", header=False).y == ["x", "y", "y"]


def test_aligned_cells_can_contain_single_spaces(read_content):
    table = read_content("leaf size  mass  kind\n1.5        2     red oak\n2.5        3     elm\n")
    assert (table.features, table.y) == (["leaf size", "mass"], ["red oak", "elm"])


def test_index_of_a_printed_data_frame_is_excluded(read_content):
    table = read_content(
        "   leaf size  dry mass  kind\n0        1.5         2   oak\n1        2.5         3   elm\n"
    )
    assert (table.features, table.X) == (["leaf size", "dry mass"], [[1.5, 2], [2.5, 3]])


@pytest.mark.parametrize("footer", ["Source: our survey,,", "Total,9,12"])
def test_footer_does_not_become_a_class(read_content, footer):
    assert read_content(f"a,1,2\nb,3,4\na,5,6\n{footer}\n", 1).y == ["a", "b", "a"]


@pytest.mark.parametrize("date", ["{}.01.2020", "2020-01-{} 12:00", "1/{}/2020", "{} Jan 2020"])
def test_first_row_with_a_date_is_not_a_header(read_content, date):
    table = read_content("".join(f"{date.format(n)},{n},{'ab'[n % 2]}\n" for n in range(10, 20)))
    assert (table.features, len(table.X)) == (["column 1", "column 2"], 10)
    rows = [f"{date.format(n)},{date.format(n + 10)},{'ab'[n % 2]}\n" for n in range(10, 20)]
    assert len(read_content("".join(rows)).X) == 10


def test_other_delimiters_inside_cells_are_preserved(read_content):
    assert read_content("1\t2\tclass 1\n3\t4\tclass 2\n").y == ["class 1", "class 2"]
    assert read_content("1,2,a;b\n3,4,c;d\n").y == ["a;b", "c;d"]
    assert read_content('1,2,"a, ""b"""\n3,4,"c\nd"\n').y == ['a, "b"', "c\nd"]


def test_short_header_is_not_used_if_column_1_repeats(read_content):
    table = read_content("a,b,kind\n5,1,2,x\n5,3,4,y\n")
    assert table.X == [[5, 1, 2], [5, 3, 4]]
    assert table.features == ["column 1", "column 2", "column 3"]
    assert "names are not used" in table.notes[-1]


def test_doubled_tab_in_a_full_width_row_is_a_missing_value(read_content):
    assert read_content("1\t2\t3\ta\n4\t\t6\tb\n7\t8\t9\ta\n").X[1] == [4, 5, 6]


@pytest.mark.parametrize(
    ("text", "options", "values"),
    [
        ('"1,234.5",a\n"2,000",b\n', {}, [1234.5, 2000]),
        ("1.234,5;a\n2.000;b\n", {}, [1234.5, 2000]),
        ("1\u00a0234,5;a\n2 000;b\n", {}, [1234.5, 2000]),
        ("1,234;a\n2,500;b\n", {}, [1.234, 2.5]),
        ("1.234;0,5;a\n2.500;1,5;b\n", {}, [1234, 2500]),
        ("1,234\t0.5\ta\n2,500\t1.5\tb\n", {}, [1234, 2500]),
        ("1,234\ta\n2,500\tb\n", {"decimal": "comma"}, [1.234, 2.5]),
        ("1,234\ta\n2,500\tb\n", {"decimal": "point"}, [1234, 2500]),
    ],
)
def test_thousands_separators_are_distinguished_from_decimal_marks(
    read_content, text, options, values
):
    assert [row[0] for row in read_content(text, **options).X] == values


def test_encoding_option_decodes_the_file(read_content):
    assert read_content("1,é\n2,ü\n".encode("cp1252"), encoding="cp1252").y == ["é", "ü"]
    assert read_content(CLEAN.encode("utf-16"), encoding="utf-16").X == X


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("a,b,c\n", "no rows"),
        ("1,é\n".encode("cp1252"), "--encoding"),
        (CLEAN.encode("utf-16"), "--encoding"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        (b"PK\x03\x04workbook", "save the table as CSV"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "truncated"),
        (CLEAN + "5,cat\n", "line 6 has 2 cells, but the other rows have 3"),
        (CLEAN + "5,6,7,cat\n", "line 6 has 4 cells"),
        ("1.5,cat\n" + HEADERLESS, "line 1 has 2 cells"),
        (format_cells(str, "\t") + "\t\t5\t6\t7\tcat\n", "line 6 has 6 cells"),
        (CLEAN.replace("30,dog", '30,"dog'), "line 3 has a quotation mark that is not closed"),
        ('"' + CLEAN * 60, "line 1 has a quotation mark that is not closed"),
        (CLEAN.replace("1.5", '"1.5'), "line 2 has a quotation mark that is not closed"),
        (CLEAN.replace("dog", '"dog'), "line 3 has a quotation mark that is not closed"),
        (CLEAN.replace("50,dog", '50,"dog'), "line 5 has a quotation mark that is not closed"),
        ("a,b,kind\n1,5,2,5,x\n3,5,4,5,y\n", "line 1 has 3 names, but the rows have 5"),
        ("1,234\ta\n2,500\tb\n", "line 1, column 1: '1,234' may have a decimal comma"),
        (CLEAN.replace("1.5,20,cat", "n.d.,n.d.,newt"), "line 2, column 1"),
        ("1\n2\n", "no column is left"),
    ],
)
def test_unreadable_table_error_names_the_cause(read_content, content, message):
    with pytest.raises(ValueError, match=r"(?s)table\.csv: .*" + message):
        read_content(content)


def test_line_numbers_count_blank_lines_and_lines_inside_format_cells(read_content):
    rows = 'title\n\na,b\n1,"x\ny"\n\n' + "2,z\n" * 70_000 + "oops,z\n"
    with pytest.raises(ValueError, match="line 70007, column 1"):
        read_content(rows)


@pytest.mark.parametrize(
    ("make_content", "message"),
    [
        (lambda: gzip.compress(b"1,1,a\n" * 1_000_000) * 400, "expands to over 300 times"),
        (lambda: b"1" * 9_000_000, "a line is over the limit"),
        (lambda: b"1," * 100_001 + b"a\n", "limit of 100,000 columns"),
        (lambda: b"1,a\n2," + b"x" * 200_000, "line 2 .* limit of 131,072 characters"),
        (lambda: "".join(f"w{n // 2},a\n" for n in range(2004)), "limit of 1,000 categories"),
    ],
)
def test_input_over_a_limit_is_rejected(read_content, make_content, message):
    with pytest.raises(ValueError, match=message):
        read_content(make_content())


def test_oversized_one_hot_encoding_is_rejected_with_the_column_name(read_content):
    rows = "".join(f"w{n % 1000},{'abc'[n % 3]}\n" for n in range(30_001))
    with pytest.raises(
        ValueError, match=r"town has 1,000 categories.* 25,000,000 values.*--drop 1"
    ):
        read_content("town,y\n" + rows)


def test_too_many_values_are_rejected_before_allocation(read_content, monkeypatch):
    monkeypatch.setattr("reference._io.schema.MAX_VALUE_COUNT", 7)
    with pytest.raises(ValueError, match="4 rows of 2 coordinates are over the limit of 7 values"):
        read_content(CLEAN)


@pytest.mark.parametrize(("suffix", "codec"), [(".bz2", bz2), (".XZ", lzma), (".zst", zstd)])
def test_compressed_table_is_opened_by_its_suffix(tmp_path, suffix, codec):
    (path := tmp_path / f"table.csv{suffix}").write_bytes(data := codec.compress(CLEAN.encode()))
    assert reference.read_table(path).X == X
    for corrupt in (data[:-9], CLEAN.encode()):
        path.write_bytes(corrupt)
        with pytest.raises(ValueError, match="truncated or corrupt"):
            reference.read_table(path)


@pytest.mark.parametrize(
    ("name", "content", "format_name"),
    [
        ("a.txt", "+1 1:2 2:2 3:0\n-1 1:1 2:2 3:2\n", "LIBSVM"),
        ("a.data", "% Trees\n\n@RELATION trees\n@data\n1,a\n", "ARFF"),
        ("a.tab", "x\ty\tkind\r\nc\tc\td\r\n\t\tclass\r\n1\t2\tash\r\n", "Orange"),
        ("a", '[{"x": 1, "y": "a"}]', "JSON"),
        ("a.PLY", "ply\n1 2 3\n", "PLY"),
        ("a.parquet", "PAR1\0", "Parquet"),
        ("a.npy.gz", "\0", "NumPy"),
    ],
)
def test_other_format_is_rejected_by_name(tmp_path, name, content, format_name):
    (tmp_path / name).write_bytes(content.encode())
    with pytest.raises(ValueError, match=f"{format_name}.*not a delimited table"):
        reference.read_table(tmp_path / name)


@pytest.mark.parametrize("name", ["a.tab", "a.xls", "a.gz"])
def test_delimited_text_is_read_under_a_misleading_suffix(tmp_path, name):
    (tmp_path / name).write_text(format_cells(str, "\t"))
    assert reference.read_table(tmp_path / name).X == X


def test_times_of_day_are_not_libsvm_pairs(read_content):
    assert read_content("1 12:30\n5 14:00\n").y == ["12:30", "14:00"]


def test_decoding_error_suggests_no_particular_encoding(read_content):
    content = "密度,品种\n1,甲\n2,乙\n".encode("gbk")
    with pytest.raises(ValueError, match="--encoding the one that it was saved in") as error:
        read_content(content)
    assert "1252" not in str(error.value).partition("table.csv")[2]
    assert read_content(content, encoding="gbk").y == ["甲", "乙"]
