"""Draws ratios as an SVG chart of horizontal bars, with a line at 1."""
from html import escape
from typing import Mapping

COLOURS = ("#e69f00", "#0072b2")
WIDTH, LEFT, RIGHT, TOP = 720, 130, 50, 64
BAR, GAP = 12, 9


def text(x: float, y: float, words: str, anchor: str = "start", size: int = 12) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" font-size="{size}">{escape(words)}</text>'


def rectangle(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'


def bar_chart(title: str, rows: Mapping[str, Mapping[str, float]], series: Mapping[str, str]) -> str:
    """`rows` holds each row's ratios by the keys of `series`, whose values label the legend."""
    scale = (WIDTH - LEFT - RIGHT) / max(1.0, *(ratio for row in rows.values() for ratio in row.values()))
    pitch = len(series) * BAR + GAP
    bottom = TOP + len(rows) * pitch
    height = bottom + 24
    parts = [rectangle(0, 0, WIDTH, height, "#fff"), text(12, 22, title, size=14),
             rectangle(LEFT + scale - 0.5, TOP - GAP, 1, bottom - TOP + GAP, "#888"),
             text(LEFT + scale, bottom + 14, "the peer", "middle")]
    for n, row_name in enumerate(rows):
        parts.append(text(LEFT - 8, TOP + n * pitch + (pitch - GAP) / 2 + 4, row_name, "end"))
    for k, (key, label) in enumerate(series.items()):
        parts += [rectangle(LEFT + 90 * k, 36, BAR, BAR, COLOURS[k]),
                  text(LEFT + 90 * k + BAR + 5, 46, label)]
        for n, row in enumerate(rows.values()):
            if key in row:
                y, length = TOP + n * pitch + k * BAR, row[key] * scale
                parts += [rectangle(LEFT, y, length, BAR - 1, COLOURS[k]),
                          text(LEFT + length + 4, y + BAR - 3, f"{row[key]:.2f}", size=10)]
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
                      f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" role="img">',
                      f"<title>{escape(title)}</title>", *parts, "</svg>\n"])
