"""Format results as progress lines, a text table or a Markdown table."""

from collections import Counter

# A row is flagged if it takes more than this many times the baseline's time.
MAX_TIME_RATIO = 1.1

# Each column's title, and its format specification in a progress line.
PEER_COLUMNS = {
    "Row": "<34",
    "Threads": ">2",
    "Speedup": ">6",
    "Target": ">5",
    "Status": "<7",
    "twinknn": ">9",
    "Peer": ">9",
    "Peak memory": ">9",
    "Fastest peer": "<38",
    "Workload": "<",
}
BASELINE_COLUMNS = {
    "Row": "<34",
    "Threads": ">2",
    "Time ratio": ">5",
    "Flag": "<7",
    "twinknn": ">9",
    "Baseline": ">9",
    "Workload": "<",
}


def format_number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def format_cost(value, unit):
    if value is None:
        return ""
    if unit == "B":
        return f"{value / 1e6:,.1f} MB"
    scale, symbol = (1, "s") if value >= 1 else (1e3, "ms") if value >= 1e-3 else (1e6, "µs")
    return f"{format_number(value * scale)} {symbol}"


def format_thread_count(thread_count):
    return "1 thread" if thread_count == 1 else f"{thread_count} threads"


def get_status(result, missed="missed", met="met"):
    if result.speedup is None:
        return "FAILED" if result.failure else "skipped"
    return missed if result.misses_target else met


def format_cells(result):
    """Return the text of `result` for every column title."""
    return {
        "Row": result.label,
        "Threads": str(result.thread_count),
        "Speedup": f"{format_number(result.speedup)}×" if result.speedup else "",
        "Time ratio": f"{1 / result.speedup:.2f}" if result.speedup else "",
        "Target": f"{result.target:g}×",
        "Status": get_status(result),
        "Flag": get_status(result, missed="SLOWER", met="ok"),
        "twinknn": format_cost(result.cost, result.unit),
        "Peer": format_cost(result.peer_cost, result.unit),
        "Baseline": format_cost(result.peer_cost, result.unit),
        "Peak memory": format_cost(result.peak_bytes, "B"),
        "Fastest peer": result.peer_label,
        "Workload": "; ".join(filter(None, [result.description, result.failure, *result.notes])),
    }


def format_line(cells, columns):
    return "  ".join(format(cells[title], spec) for title, spec in columns.items()).rstrip()


def format_progress(result, columns):
    return format_line(format_cells(result), columns)


def sort_worst_first(results):
    """Return the failures, then measured results by speedup over target, then skipped ones."""
    return sorted(
        results,
        key=lambda result: (
            not result.failure,
            result.speedup is None,
            (result.speedup or 0) / result.target,
        ),
    )


def format_mapping(mapping):
    return ", ".join(f"{name} {value}" for name, value in mapping.items())


def format_context(context):
    """Return the lines that describe the machine and the peers or the baseline."""
    lines = [
        f"{context['processor']}, {context['cores']} cores; {context['system']}.",
        f"Kernels: {format_mapping(context['kernels'])}.",
    ]
    if context["baseline"]:
        return [*lines, f"Baseline: {context['baseline']}"]
    lines.append(f"Peers: {format_mapping(context['peers'])}.")
    if context["missing"]:
        lines.append(f"NOT INSTALLED, so not timed: {', '.join(context['missing'])}.")
    if context["avx2"]:
        lines.append("Restricted to AVX2, except for scikit-learn-intelex's kernels outside MKL.")
    return lines


def format_text(results, context, columns):
    rows = [{title: title for title in columns}, *map(format_cells, results)]
    fitted_columns = {
        title: f"{spec[0]}{max(len(row[title]) for row in rows)}" for title, spec in columns.items()
    }
    if context["baseline"]:
        status_title = "Flag"
        legend = f"Time ratio is our minimum over the baseline's; SLOWER is over {MAX_TIME_RATIO}."
    else:
        status_title = "Status"
        legend = "Speedup is the fastest peer's median over twinknn's; peak memory is twinknn's."
    status_counts = Counter(row[status_title] for row in rows[1:])
    summary = ", ".join(f"{count} {status}" for status, count in status_counts.items())
    table = [format_line(row, fitted_columns) for row in rows]
    return "\n".join([*format_context(context), "", *table, "", f"{summary}. {legend}"])


def group_by_label(results):
    """Return {label: {thread_count: result}}, in the order of `results`."""
    groups = {}
    for result in results:
        groups.setdefault(result.label, {})[result.thread_count] = result
    return groups


def format_markdown_speedup(result):
    if not result:
        return ""
    if result.misses_target:
        return f"**{result.speedup:.2f}×**"
    return format_cells(result)["Speedup"] or get_status(result)


def format_markdown(results, context):
    """Return one table row per label, with a speedup per thread count, bold if below target."""
    thread_counts = sorted({result.thread_count for result in results})
    cost_titles = "twinknn", "Peer", "Fastest peer"
    rows = [
        ["Row", "Workload", "Target", *map(format_thread_count, thread_counts), *cost_titles],
        ["---", "---", *["--:"] * (len(thread_counts) + 3), "---"],
    ]
    for label, group in group_by_label(results).items():
        first_result = group[min(group)]
        cells = format_cells(first_result)
        speedups = [format_markdown_speedup(group.get(count)) for count in thread_counts]
        costs = [cells[title] for title in cost_titles]
        rows.append([label, first_result.description, cells["Target"], *speedups, *costs])
    table = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([*table, "", *(f"- {line}" for line in format_context(context))])
