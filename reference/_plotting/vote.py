"""One query's vote over the decision regions, as the estimator's `explain_prediction` gives it."""

import copy
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from .._api.regressor import KNeighborsRegressor
from .._io.messages import format_count
from ..distances import Point
from . import neighborhood, svg
from .chart import Chart
from .layout import LegendEntry, render_picture
from .plane import Plane, TargetStyles, draw_points
from .regions import DEFAULT_STEPS, draw_regions, format_title

MAX_K_COUNT = len(neighborhood.DASH_PATTERNS)

# The fraction of each axis that one numbered neighbor needs. With less, a second panel magnifies.
ZOOM_THRESHOLD = 0.11


def render_vote(
    estimator: Any,
    plane: Plane,
    y: Sequence[Any],
    query: Point,
    ks: Sequence[int] = (),
    chart: Chart | None = None,
    steps: int = DEFAULT_STEPS,
) -> svg.Picture:
    """`render_regions` with the vote at `query`, for the estimator's k and for each of `ks`."""
    styles = TargetStyles(y, isinstance(estimator, KNeighborsRegressor))
    [row] = plane.encode_points([query])
    votes = {
        k: copy.copy(estimator).set_params(n_neighbors=k).explain_prediction(row)
        for k in sorted({estimator.n_neighbors, *ks})
    }
    balls = [
        neighborhood.compute_ball(estimator, plane, query, k, float(max(vote.distances)))
        for k, vote in votes.items()
    ]
    largest_vote = votes[max(votes)]
    indices = list(map(int, largest_vote.indices))
    chart = chart or plane.create_chart([*plane.points, *balls[-1].framed_points])
    distinct_count = len({tuple(plane.points[index]) for index in indices})
    threshold = min(0.5, ZOOM_THRESHOLD * math.sqrt(distinct_count))
    magnified = neighborhood.magnify_chart(chart, plane, balls[-1], indices, threshold)
    charts = [chart, magnified] if magnified else [chart]

    footnotes = []
    for chart in charts:
        draw_regions(chart, estimator, plane, styles, steps)
        footnotes.append(draw_points(chart, plane, styles))
        ball_entries = [neighborhood.draw_ball(chart, ball, i) for i, ball in enumerate(balls)]
    if magnified:
        draw_zoom_frame(*charts)
        if not magnified.contains_point(query):
            neighborhood.draw_query(charts[0], query)
        footnotes.append("The right panel magnifies the box on the left.")
    neighborhood.draw_neighbors(charts[-1], plane, styles, indices)
    query_entry = neighborhood.draw_query(charts[-1], query)
    neighborhood.number_neighbors(charts[-1], plane, indices)

    # With several k, a neighbor has no single weight.
    suffixes = [
        f", value {target:.4g}" if styles.is_numeric else "" for target in largest_vote.targets
    ]
    if len(votes) == 1 and len(set(largest_vote.weights)) > 1:
        suffixes = [f"{s}, weight {w:.3g}" for s, w in zip(suffixes, largest_vote.weights)]
    legend = [
        styles.list_legend_entries(has_areas=True),
        [query_entry, *ball_entries],
        *(list_votes(k, vote, styles) for k, vote in votes.items()),
        neighborhood.list_neighbors(plane, styles, indices, largest_vote.distances, suffixes),
    ]
    footnotes += neighborhood.describe_units(charts[-1], plane, estimator)
    footnotes += [
        f"k = {k} has {len(vote.indices):,} neighbors: those tied at the radius share their votes."
        for k, vote in votes.items()
        if len(vote.indices) > k
    ]
    title = f"{format_title(estimator)}, and the neighbors of one query"
    return render_picture(title, [chart.render_panel() for chart in charts], legend, footnotes)


def list_votes(k: int, vote: Any, styles: TargetStyles) -> list[LegendEntry]:
    """The legend's section on one prediction, with each class's count and share of the weight."""
    if styles.is_numeric:
        return [LegendEntry(f"k = {k} predicts {vote.prediction:.6g}")]
    weights_by_group = defaultdict(list)
    for label, weight in zip(vote.targets, vote.weights):
        weights_by_group[styles.find_group(label)].append(weight)
    ranking = sorted(weights_by_group.items(), key=lambda item: -sum(item[1]))
    is_tied = len(ranking) > 1 and math.isclose(sum(ranking[0][1]), sum(ranking[1][1]))
    name = styles.names[styles.find_group(vote.prediction)]
    entries = [LegendEntry(f"k = {k} predicts {name}" + " (tied vote)" * is_tied)]
    for group, weights in ranking:
        count = format_count(len(weights), "vote")
        text = f"{count} for {styles.names[group]} ({100 * sum(weights):.3g}%)"
        entries.append(LegendEntry(text, styles.styles[group].render_marker()))
    return entries


def draw_zoom_frame(overview: Chart, detail: Chart) -> None:
    left, top = overview.convert_to_pixel((detail.x_axis.low, detail.y_axis.high))
    right, bottom = overview.convert_to_pixel((detail.x_axis.high, detail.y_axis.low))
    center = (left + right) / 2, (top + bottom) / 2
    box = center, max(10, right - left), max(10, bottom - top)
    for color, width in ("white", 5), (svg.FOREGROUND, 2):
        overview.elements.append(
            svg.render_box(*box, fill="none", stroke=color, stroke_width=width)
        )
