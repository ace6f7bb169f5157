import pytest


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).write_bytes(text.encode())
    return directory


def test_bitmaps_are_sorted_by_file_name_and_labels_sort_numerically(knn, tmp_path):
    files = {"9_0.txt": "10\r\n01\r\n", "10_2.txt": "\ufeff1 1\n0 0\n\n", "10_10.TXT": "00\n01"}
    with pytest.warns(UserWarning, match="README"):
        bitmaps = knn.read_bitmaps(
            write_files(tmp_path, {**files, "README": "hi", "._9_0.txt": "\0"})
        )
    assert bitmaps.X == [[0, 0, 0, 1], [1, 1, 0, 0], [1, 0, 0, 1]]
    assert (bitmaps.y, sorted(set(bitmaps.y))) == (["10", "10", "9"], ["9", "10"])
    assert bitmaps.features == ["r1c1", "r1c2", "r2c1", "r2c2"]
    assert bitmaps.notes[-1].endswith("README")


def test_label_can_contain_underscores(knn, tmp_path):
    assert knn.read_bitmaps(write_files(tmp_path, {"big_a_1.txt": "1"})).y == ["big_a"]


@pytest.mark.parametrize(
    ("second_bitmap", "message"),
    [
        ("101\n010\n", r"b_1\.txt: the bitmap is 2 by 3 pixels; expected 2 by 2"),
        ("10\n1\n", r"b_1\.txt: line 2 has 1 pixels; expected 2"),
        ("10\n1x\n", r"b_1\.txt: line 2 has 'x'"),
        ("", r"b_1\.txt: the bitmap has no pixels"),
        pytest.param("0" * 1_100_000, "over the limit", id="huge"),
    ],
)
def test_invalid_bitmap_error_names_the_file(knn, tmp_path, second_bitmap, message):
    with pytest.raises(ValueError, match=message):
        knn.read_bitmaps(write_files(tmp_path, {"a_1.txt": "10\n01\n", "b_1.txt": second_bitmap}))


def test_directory_without_bitmaps_error_lists_its_contents(knn, tmp_path):
    (tmp_path / "trainingDigits").mkdir()
    with pytest.raises(ValueError, match=r"no bitmaps .* it contains trainingDigits"):
        knn.read_bitmaps(tmp_path)
