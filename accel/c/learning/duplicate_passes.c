/* The passes of Hart's rule that keep only further duplicates of kept rows.
 *
 * Under averaged ties, duplicates with conflicting classes can need a pass for every few rows. But
 * until a new group is kept, each group's nearest kept groups are fixed, and its prediction changes
 * only when one of those gains a row. So a group is tested only at its first row after such a
 * change, and the rows in between, which the plain rule would find correct, are skipped.
 *
 * The *time* of a row in a pass is pass * row_count + row. */
#include "reduction.h"

/* The steps per row after which a call returns. This bounds the time lost where skipping does not
 * pay, and the delay of a signal. A lower limit sends more work back to the plain passes. */
enum { MAX_STEPS_PER_ROW = 64, NOT_SCHEDULED = -1 };

/* A list for each group: group g has items[offsets[g]] up to items[offsets[g + 1]]. */
typedef struct {
    int64_t *offsets, *items;
} GroupLists;

typedef struct {
    int64_t row_count;
    GroupLists rows;       /* ascending */
    GroupLists dependents; /* the groups that have a group among their nearest */
    int64_t *successors;   /* by position in `rows`: itself if not kept, and else a later one */
    int64_t *positions;    /* by group: the position of its scheduled row, or NOT_SCHEDULED */
    int64_t *times;        /* of the scheduled rows, as a binary min-heap */
    int64_t time_count;
} Schedule;

static void push_time(Schedule *schedule, int64_t time) {
    int64_t *heap = schedule->times, i = schedule->time_count++;
    for (; i && heap[(i - 1) / 2] > time; i = (i - 1) / 2) heap[i] = heap[(i - 1) / 2];
    heap[i] = time;
}

static int64_t pop_time(Schedule *schedule) {
    int64_t *heap = schedule->times, count = --schedule->time_count, earliest = heap[0], i = 0;
    for (int64_t child = 1; child < count; i = child, child = 2 * i + 1) {
        child += child + 1 < count && heap[child + 1] < heap[child];
        if (heap[child] >= heap[count]) break;
        heap[i] = heap[child];
    }
    heap[i] = heap[count];
    return earliest;
}

/* Returns the first position from `position` on whose row is not kept. It shortens the path. */
static int64_t skip_kept_rows(int64_t *successors, int64_t position) {
    while (successors[position] != position)
        position = successors[position] = successors[successors[position]];
    return position;
}

/* Schedules the first row of `group` that is not kept, at or after `time`, if there is one. */
static void schedule_group(Schedule *schedule, int64_t group, int64_t time) {
    if (schedule->positions[group] != NOT_SCHEDULED) return;
    const int64_t *rows = schedule->rows.items;
    int64_t begin = schedule->rows.offsets[group], end = schedule->rows.offsets[group + 1];
    int64_t row = time % schedule->row_count, pass_time = time - row, position = begin;
    for (int64_t high = end; position < high;) {
        int64_t middle = (position + high) / 2;
        if (rows[middle] < row)
            position = middle + 1;
        else
            high = middle;
    }
    if ((position = skip_kept_rows(schedule->successors, position)) >= end) {
        if ((position = skip_kept_rows(schedule->successors, begin)) >= end) return;
        pass_time += schedule->row_count;
    }
    schedule->positions[group] = position;
    push_time(schedule, pass_time + rows[position]);
}

/* Sets each offset to the end of its list, given the group of each of `count` items. Adding the
 * items in reverse, with add_item, then moves each offset to the start of its list. */
static void reserve_lists(GroupLists lists, int64_t group_count, const int64_t *groups,
                          int64_t count) {
    memset(lists.offsets, 0, (group_count + 1) * sizeof *lists.offsets);
    for (int64_t i = 0; i < count; i++) lists.offsets[groups[i]]++;
    for (int64_t group = 0; group < group_count; group++)
        lists.offsets[group + 1] += lists.offsets[group];
}

static void add_item(GroupLists lists, int64_t group, int64_t item) {
    lists.items[--lists.offsets[group]] = item;
}

static int64_t get_offset(const tk_weighted_neighbors *nearest, int64_t group) {
    return nearest->offsets ? nearest->offsets[group] : group;
}

/* Fills the lists of `schedule`, and schedules every group. */
static void init_schedule(Schedule *schedule, const tk_condensing *state,
                          const tk_weighted_neighbors *nearest) {
    int64_t row_count = schedule->row_count, group_count = nearest->query_count;
    reserve_lists(schedule->rows, group_count, state->group_indices, row_count);
    for (int64_t row = row_count - 1; row >= 0; row--)
        add_item(schedule->rows, state->group_indices[row], row);
    for (int64_t i = 0; i < row_count; i++)
        schedule->successors[i] = i + state->is_kept[schedule->rows.items[i]];
    schedule->successors[row_count] = row_count;
    reserve_lists(schedule->dependents, group_count, nearest->indices,
                  get_offset(nearest, group_count));
    for (int64_t group = 0; group < group_count; group++) {
        for (int64_t i = get_offset(nearest, group); i < get_offset(nearest, group + 1); i++)
            add_item(schedule->dependents, nearest->indices[i], group);
        schedule->positions[group] = NOT_SCHEDULED;
        schedule_group(schedule, group, 0);
    }
}

/* Implements tk_condense_duplicates, once `schedule` is initialized. */
static int64_t run_schedule(Schedule *schedule, tk_condensing *state,
                            const tk_weighted_neighbors *nearest) {
    int64_t row_count = schedule->row_count, step_count = 0;
    const GroupLists dependents = schedule->dependents;
    while (schedule->time_count) {
        int64_t time = pop_time(schedule), row = time % row_count;
        if (step_count > MAX_STEPS_PER_ROW * row_count) return row;
        int64_t group = state->group_indices[row], position = schedule->positions[group];
        int64_t begin = get_offset(nearest, group), count = get_offset(nearest, group + 1) - begin;
        schedule->positions[group] = NOT_SCHEDULED;
        step_count += count;
        if (select_majority_class(state, nearest->indices + begin, count) == state->classes[row])
            continue;
        if (!state->kept_counts[group]) return row;
        keep_row(state, row);
        schedule->successors[position] = position + 1;
        schedule_group(schedule, group, time);
        for (int64_t i = dependents.offsets[group]; i < dependents.offsets[group + 1]; i++)
            schedule_group(schedule, dependents.items[i], time);
        step_count += dependents.offsets[group + 1] - dependents.offsets[group];
    }
    return row_count;
}

int64_t tk_condense_duplicates(tk_condensing *state, tk_weighted_neighbors nearest) {
    int64_t row_count = state->points.row_count, group_count = nearest.query_count;
    int64_t dependent_count = get_offset(&nearest, group_count);
    int64_t *workspace = ALLOCATE(int64_t, 2 * row_count + 4 * group_count + dependent_count + 3);
    if (!workspace) return OUT_OF_MEMORY;
    Schedule schedule = {.row_count = row_count, .rows.offsets = workspace};
    schedule.rows.items = schedule.rows.offsets + group_count + 1;
    schedule.dependents.offsets = schedule.rows.items + row_count;
    schedule.dependents.items = schedule.dependents.offsets + group_count + 1;
    schedule.successors = schedule.dependents.items + dependent_count;
    schedule.positions = schedule.successors + row_count + 1;
    schedule.times = schedule.positions + group_count;
    init_schedule(&schedule, state, &nearest);
    int64_t next_row = run_schedule(&schedule, state, &nearest);
    tk_free(workspace);
    return next_row;
}
