"""Plot speedups and targets as an SVG dot chart on a log scale. Shape duplicates color."""

import math
from html import escape

from .report import format_number, format_thread_count, group_by_label

LEFT_MARGIN, PLOT_WIDTH, RIGHT_MARGIN, TOP_MARGIN, ROW_HEIGHT = 230, 560, 116, 92, 17
BLUE, ORANGE = "#0072b2", "#d55e00"  # From the Okabe-Ito palette.
TEXT_COLOR, GRID_COLOR = "#222", "#ddd"
TITLE = "Speedup over the fastest peer (log scale)"


def render_text(x, y, text, anchor="start", attributes=""):
    position = f'x="{x:.1f}" y="{y + 4}" text-anchor="{anchor}"'
    return f"<text {position} {attributes}>{escape(text)}</text>"


def render_vertical_line(x, top, bottom, color, width=1):
    endpoints = f'x1="{x:.1f}" y1="{top}" x2="{x:.1f}" y2="{bottom}"'
    return f'<line {endpoints} stroke="{color}" stroke-width="{width}"/>'


def render_marker(x, y, thread_count, is_hollow=False):
    """Return a circle if `thread_count` is 1, and otherwise a diamond."""
    color = BLUE if thread_count == 1 else ORANGE
    style = f'fill="{"#fff" if is_hollow else color}" stroke="{color}" stroke-width="1.5"'
    if thread_count == 1:
        return f'<circle cx="{x:.1f}" cy="{y}" r="3.8" {style}/>'
    return f'<path d="M{x:.1f} {y - 4.5}l4.5 4.5-4.5 4.5-4.5-4.5z" {style}/>'


def render_target(x, y):
    return render_vertical_line(x, y - 7, y + 7, TEXT_COLOR, 2)


def render_legend(thread_counts, y):
    entries = [(count, False, format_thread_count(count)) for count in thread_counts]
    entries.append((1, True, "hollow: below target"))
    elements = [render_target(LEFT_MARGIN, y), render_text(LEFT_MARGIN + 10, y, "target")]
    for position, (thread_count, is_hollow, text) in enumerate(entries, 1):
        x = LEFT_MARGIN + 100 * position
        elements += [render_marker(x, y, thread_count, is_hollow), render_text(x + 10, y, text)]
    return elements


def render_chart(results):
    """Return an SVG document with one line for each measured label in `results`."""
    results = [result for result in results if result.speedup]
    groups = group_by_label(results)
    values = [1, *(value for result in results for value in (result.speedup, result.target))]
    axis_min, axis_max = min(values) / 1.25, max(values) * 1.25
    plot_right, plot_bottom = LEFT_MARGIN + PLOT_WIDTH, TOP_MARGIN + ROW_HEIGHT * len(groups)
    width, height, header_y = plot_right + RIGHT_MARGIN, plot_bottom + 30, TOP_MARGIN - 22

    def compute_x(speedup):
        return LEFT_MARGIN + PLOT_WIDTH * math.log(speedup / axis_min, axis_max / axis_min)

    thread_counts = sorted({result.thread_count for result in results})
    column_x = {count: plot_right + 52 * i for i, count in enumerate(thread_counts, 1)}
    elements = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="11" '
        f'fill="{TEXT_COLOR}" role="img">',
        f"<title>{TITLE}</title>",
        '<rect width="100%" height="100%" fill="#fff"/>',
        render_text(LEFT_MARGIN, 18, TITLE, attributes='font-size="15" font-weight="bold"'),
        *render_legend(thread_counts, 44),
        *(render_marker(x - 12, header_y, count) for count, x in column_x.items()),
    ]
    for tick in (digit * 10.0**power for power in range(-4, 6) for digit in (1, 2, 5)):
        if axis_min <= tick <= axis_max:
            x, color = compute_x(tick), "#888" if tick == 1 else GRID_COLOR
            elements.append(render_vertical_line(x, TOP_MARGIN - 12, plot_bottom, color))
            for y in header_y, plot_bottom + 12:
                elements.append(render_text(x, y, f"{tick:g}×", "middle"))
    for row_index, (label, group) in enumerate(groups.items()):
        y = TOP_MARGIN + ROW_HEIGHT * row_index
        if row_index % 2 == 0:
            stripe = f'y="{y - ROW_HEIGHT / 2}" width="{width}" height="{ROW_HEIGHT}"'
            elements.append(f'<rect {stripe} fill-opacity="0.04"/>')
        elements.append(render_text(LEFT_MARGIN - 10, y, label, "end"))
        elements.append(render_target(compute_x(group[min(group)].target), y))
        for thread_count, result in sorted(group.items()):
            elements += [
                render_marker(compute_x(result.speedup), y, thread_count, result.misses_target),
                render_text(column_x[thread_count], y, f"{format_number(result.speedup)}×", "end"),
            ]
    return "\n".join([*elements, "</svg>\n"])
