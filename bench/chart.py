"""Draws a sweep's ratios as an SVG bar chart: python bench/fused.py | python bench/chart.py > chart.svg"""

import math
import re
import sys
from xml.sax.saxutils import escape

ROW, LABELS, BARS, MARGIN = 22, 420, 340, 10
LINE = re.compile(r"\s*([\d.]+) +[\d.]+ +[\d.]+ +(?:NumPy|PyTorch|ONNX Runtime) +(.*)")


def draw(results: list[tuple[float, str]]) -> str:
    """The scale is logarithmic, so twice as fast and twice as slow are bars of one length."""
    low = min(0.5, *(ratio for ratio, _ in results))
    high = max(2.0, *(ratio for ratio, _ in results))

    def place(ratio: float) -> float:
        return LABELS + BARS * math.log(ratio / low) / math.log(high / low)

    width, height = LABELS + BARS + 5 * MARGIN, ROW * (len(results) + 1) + MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        ' font-family="sans-serif" font-size="13">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
    ]
    for row, (ratio, name) in enumerate(sorted(results, reverse=True)):
        top = MARGIN + ROW * row
        left, right = sorted([place(1), place(ratio)])
        colour = "#2b6cb0" if ratio >= 1 else "#c05621"
        parts += [
            f'<text x="{LABELS - MARGIN}" y="{top + 13}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{left:.0f}" y="{top}" width="{max(right - left, 1):.0f}" height="16" '
            f'fill="{colour}"/>',
            f'<text x="{right + 4:.0f}" y="{top + 13}">{ratio:.2f}</text>',
        ]
    caption = "1: as fast as the peer"
    parts.append(f'<text x="{place(1):.0f}" y="{height - 8}" text-anchor="middle">{caption}</text>')
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    matches = filter(None, map(LINE.match, sys.stdin))
    print(draw([(float(match[1]), match[2]) for match in matches]))
