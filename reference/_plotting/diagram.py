"""The node-and-edge diagram of a KD-tree, with the steps of a search above its nodes."""

from collections import defaultdict
from collections.abc import Iterator

from .._api.tracing import LazyNode, Trace, format_axis
from .._io.messages import format_count
from . import svg
from .chart import HEIGHT, LABEL_FONT_SIZE, Chart, estimate_label_width, render_label
from .layout import Panel
from .palette import COLORS
from .plane import Plane
from .svg import FOREGROUND, Pixel

VISITED_COLOR, PRUNED_COLOR, SPLIT_COLOR = "#fff6d6", "#d4d4d4", "#808080"
# The background and the text color of each action's step numbers.
ACTION_COLORS = {
    "descend": ("#cfe6f5", FOREGROUND),
    "measure": (COLORS["blue"], "white"),
    "backtrack": (COLORS["orange"], FOREGROUND),
    "prune": (FOREGROUND, "white"),
}

# A tree of at most this many points is drawn whole, and its points are labeled.
SMALL_TREE_SIZE = 15
# More levels would not fit the panel's height, and more nodes in a level would make it too wide.
MAX_LEVEL_COUNT, MAX_LEVEL_SIZE = 8, 8
NODE_HEIGHT, NODE_GAP = 30, 12


class Diagram:
    """The part of the tree under `root` that shows the most of `trace`."""

    def __init__(self, root: LazyNode, trace: Trace, plane: Plane, chart: Chart) -> None:
        self.plane, self.chart = plane, chart
        self.is_small = root.point_count <= SMALL_TREE_SIZE
        self.steps_by_index = defaultdict(list)  # of (number, action)
        for number, step in enumerate(trace, 1):
            self.steps_by_index[step.index].append((number, step.action))
        self.visited = {step.index for step in trace if step.action == "descend"}

        # Skip the top levels of a deep tree, as long as the search visits only one child.
        while root.point_count.bit_length() > MAX_LEVEL_COUNT:
            children = [child for child in list_children(root) if child.row in self.visited]
            if len(children) > 1:
                break
            [root] = children
        self.root, self.levels = root, [[root]]
        while len(self.levels) < MAX_LEVEL_COUNT:
            parents = [
                node for node in self.levels[-1] if self.is_small or node.row in self.visited
            ]
            level = [child for node in parents for child in list_children(node)]
            if not 0 < len(level) <= MAX_LEVEL_SIZE:
                break
            self.levels.append(level)
        self.nodes = {node for level in self.levels for node in level}

    def list_footnotes(self) -> Iterator[str]:
        if depth := self.root.depth:
            yield f"The diagram starts at depth {depth}. Each level above prunes one side."
        if any(node.row in self.visited and self.is_collapsed(node) for node in self.nodes):
            yield "The diagram omits the steps inside its lowest visited subtrees."

    def is_collapsed(self, node: LazyNode) -> bool:
        return node.point_count > 1 and node.left not in self.nodes

    def format_node(self, node: LazyNode) -> tuple[str, str]:
        """The two lines of text in the box of `node`."""
        name = f"row {self.plane.row_numbers[node.row]}"
        if self.is_collapsed(node):
            return "subtree of", format_count(node.point_count, "point")
        point, axis_name = self.plane.points[node.row], format_axis(node.axis, 2)
        if self.is_small:
            return self.chart.format_point(point), f"{name}, axis {axis_name}"
        axis = (self.chart.x_axis, self.chart.y_axis)[node.axis]
        return name, f"{axis_name} = {axis.format_value(point[node.axis])}"

    def measure_node(self, node: LazyNode) -> float:
        text_width = max(map(estimate_label_width, self.format_node(node))) + 4
        numbers = [str(number) for number, _ in self.steps_by_index[node.row]]
        return max(text_width, sum(map(estimate_label_width, numbers)) + 4)

    def lay_out_subtree(self, node: LazyNode) -> dict[LazyNode, float]:
        """The x of each node, relative to `node`. Siblings are as close as their subtrees allow."""
        layouts = [
            self.lay_out_subtree(child) for child in list_children(node) if child in self.nodes
        ]
        left, right = [*layouts, {}, {}][:2]  # An only child is a left child.
        separations = (
            left[a] - right[b] + (self.measure_node(a) + self.measure_node(b)) / 2 + NODE_GAP
            for a in left
            for b in right
            if a.depth == b.depth
        )
        shift = max(separations, default=48) / 2
        return (
            {node: 0.0} | {a: left[a] - shift for a in left} | {b: right[b] + shift for b in right}
        )

    def render_panel(self) -> Panel:
        xs = self.lay_out_subtree(self.root)
        left = min(x - self.measure_node(node) / 2 for node, x in xs.items())
        right = max(x + self.measure_node(node) / 2 for node, x in xs.items())
        level_height = min(100, HEIGHT / max(1, len(self.levels) - 1))
        pixels = {
            node: (x - left, 30 + level_height * (node.depth - self.root.depth))
            for node, x in xs.items()
        }
        edges = [
            svg.render_line(
                pixel, pixels[child], stroke_width=2 if child.row in self.visited else 0.7
            )
            for node, pixel in pixels.items()
            if not self.is_collapsed(node)
            for child in list_children(node)
        ]
        parts = [
            svg.render_group(edges, stroke=SPLIT_COLOR),
            *map(self.render_node, pixels, pixels.values()),
        ]
        return Panel(svg.render_group(parts, class_="diagram"), right - left, HEIGHT + 50)

    def render_node(self, node: LazyNode, pixel: Pixel) -> str:
        fill = VISITED_COLOR if node.row in self.visited else PRUNED_COLOR
        box = svg.render_box(
            (0, 0), self.measure_node(node), NODE_HEIGHT, rx=4, fill=fill, stroke=SPLIT_COLOR
        )
        lines = [
            svg.render_text(text, 0, y, font_size=LABEL_FONT_SIZE, text_anchor="middle")
            for text, y in zip(self.format_node(node), (-2, 11))
        ]
        steps, _ = render_steps(self.steps_by_index[node.row])
        return svg.render_at(pixel, box, *lines, svg.render_at((0, -NODE_HEIGHT / 2 - 6), steps))


def list_children(node: LazyNode) -> list[LazyNode]:
    return [child for child in (node.left, node.right) if child]


def render_steps(steps: list[tuple[int, str]]) -> tuple[str, float]:
    """A row of step numbers in their actions' colors, centered on the origin, and its width."""
    widths = [estimate_label_width(str(number)) + 1 for number, _ in steps]
    labels, left = [], -sum(widths) / 2
    for (number, action), width in zip(steps, widths):
        label = render_label(str(number), *ACTION_COLORS[action])
        labels.append(svg.render_at((left + width / 2, 0), label))
        left += width
    return "".join(labels), sum(widths)
