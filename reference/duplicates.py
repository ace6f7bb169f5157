"""Grouping duplicate rows, so that a vote among thousands of equal points is one step. O(nd).

When ties are averaged, every duplicate of a near point counts. With n rows of a few distinct
values, each of n queries would visit O(n) of them. So index one row per group, with its count.

>>> group_indices, first_rows, counts = group_duplicates("abaab")
>>> group_indices, first_rows, counts
([0, 1, 0, 0, 1], [0, 1], [3, 2])
>>> sum_groups([1, 10, 2, 4, 20], group_indices, group_count=2)
([7.0, 30.0], [6.0, 20.0, 5.0, 3.0, 10.0])
"""

from collections.abc import Hashable, Iterable, Sequence


def group_duplicates(rows: Iterable[Hashable]) -> tuple[list[int], list[int], list[int]]:
    """Each row's group, and each group's first row and count, in order of first appearance."""
    groups: dict[Hashable, int] = {}
    group_indices, first_rows, counts = [], [], []
    for row_index, row in enumerate(rows):
        if row not in groups:
            groups[row] = len(groups)
            first_rows.append(row_index)
            counts.append(0)
        group_indices.append(groups[row])
        counts[groups[row]] += 1
    return group_indices, first_rows, counts


def sum_groups(
    targets: Sequence[float], group_indices: Sequence[int], group_count: int
) -> tuple[list[float], list[float]]:
    """Each group's total target; and, for leave-one-out, the total of each row's duplicates.

    The latter is the sum before the row plus the sum after it. Subtracting the row's own target
    from the group's total would lose the others whenever that target is much larger.
    """
    sums, sums_after = [0.0] * group_count, [0.0] * group_count
    other_sums = []
    for target, group in zip(targets, group_indices):
        other_sums.append(sums[group])
        sums[group] += target
    for row in reversed(range(len(targets))):
        other_sums[row] += sums_after[group_indices[row]]
        sums_after[group_indices[row]] += targets[row]
    return sums, other_sums
