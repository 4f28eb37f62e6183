"""Draw the course's pictures: python docs/images/forces.py

The forces are those of the worked examples, got by running each page's code.
"""

import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.lines import Line2D

from tne_numba import plots
from tne_numba.gradcheck.catalogue import cases
from tne_numba.gradcheck.plot import error_figure
from tne_numba.plots.canvas import BLUE, FAINT, INK, MUTED, ORANGE, add_legend, heading

HERE = Path(__file__).parent
KEY = {"pull": BLUE, "push": ORANGE, "sum on a node, −∂L/∂u": INK}
LABEL = {"ha": "center", "va": "center", "color": MUTED, "size": 9}


def run_page(name):
    """The names that a page of the course defines."""
    text = (HERE.parent / "gradients" / f"{name}.md").read_text(encoding="utf-8")
    names = {"__name__": "page"}
    for code in re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        exec(code, names)
    return names


def arrow(ax, start, move, colour, width):
    if np.hypot(*move) > 1e-3:
        style = {"arrowstyle": "-|>", "color": colour, "lw": width, "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", start + move, start, arrowprops=style, annotation_clip=False)


def draw_nodes(ax, title, u, names, limits):
    heading(ax, title)
    ax.set(aspect="equal", xlim=limits[:2], ylim=limits[2:], xticks=[], yticks=[])
    ax.spines[:].set_color(FAINT)
    ax.scatter(*u.T, s=300, color="white", edgecolors=INK, zorder=5)
    for point, name in zip(u, names, strict=True):
        ax.text(*point, name, ha="center", va="center_baseline", size=11, style="italic", zorder=6)


def draw_springs(ax, u, springs, scale, digits=2):
    """`springs` holds ∂L/∂d by pair of rows. It is written beside each spring."""
    total, count = np.zeros_like(u), np.zeros(len(u))
    for (i, j), grad in springs.items():
        ax.plot(*u[[i, j]].T, color=FAINT, linestyle="-" if grad > 0 else "--", zorder=1)
        along = (u[j] - u[i]) / np.hypot(*(u[j] - u[i]))
        side = np.array([along[1], -along[0]])
        middle = (u[i] + u[j]) / 2
        side *= 1 if side @ (middle - u.mean(axis=0)) > 0 else -1
        label = f"{grad:+.{digits}f}".replace("-", "−")
        ax.annotate(label, middle, 22 * side, textcoords="offset points", **LABEL)
        for end, other in ((i, j), (j, i)):
            force = 2 * grad * (u[other] - u[end])
            arrow(ax, u[end], scale * force, BLUE if grad > 0 else ORANGE, 2.2)
            total[end] += force
            count[end] += grad != 0
    for node in np.flatnonzero(count > 1):
        arrow(ax, u[node], scale * total[node], INK, 1)


def sheet(n_panels, size, scale=None):
    figure, axes = plt.subplots(1, n_panels, figsize=size, layout="constrained", squeeze=False)
    lines = [Line2D([], [], color=colour, lw=2) for colour in KEY.values()]
    note = "numbers are ∂L/∂d" + (f"; arrows are {scale} × the force" if scale else "")
    lines.append(Line2D([], [], lw=0))
    add_legend(figure, lines, [*KEY, note], loc="outside lower center", ncols=4, columnspacing=1)
    return figure, axes[0]


def first_spring():
    page = run_page("first-spring")
    u, sigma, d = page["u"], page["sigma"], page["d"]
    figure, (ax,) = sheet(1, (7.2, 4), 0.25)
    draw_nodes(ax, "One edge, one negative", u, "xyn", (-0.3, 1.25, -0.22, 0.7))
    draw_springs(ax, u, {(0, 1): 1 - sigma(-d(u, 0, 1)), (0, 2): -sigma(-d(u, 0, 2))}, 0.25)
    return figure


def mtne():
    page = run_page("mtne")
    figure, axes = sheet(2, (11, 3.3), 0.3)
    for ax, default in zip(axes, (False, True), strict=True):
        *_, ds, springs = page["forward_and_backward"](page["u"], page["rho"], page["s"], default)
        verdict = "gains" if ds[page["j"]] < 0 else "loses"
        title = f"{'Default' if default else 'Published'}: the triad's type {verdict} weight"
        draw_nodes(ax, title, page["u"], "xymn", (-0.7, 1.12, -0.2, 0.7))
        draw_springs(ax, page["u"], springs, 0.3)
    return figure


def bidne():
    page = run_page("bidne")
    u, edges, xi, d = page["u"], page["edges"], page["xi"], page["d"]
    figure, (hinge, closure, growth) = sheet(3, (12, 4.7))
    titles = {hinge: ("Hinge", 0.3), closure: ("Closure", 4), growth: ("Growth", 8)}
    for ax, (title, scale) in titles.items():
        draw_nodes(ax, f"{title} (arrows × {scale})", u, "01234", (-1.4, 1.6, -1.5, 1.5))

    grads = {(i, j): xi(i, j) * g for (i, j), g in page["signs"].items()}
    active = {ij: grad for ij, grad in grads.items() if grad * d(u, *ij) + page["gamma"] > 0}
    draw_springs(hinge, u, active, titles[hinge][1], digits=1)

    for edge in edges:
        closure.plot(*u[list(edge)].T, color=FAINT)
    for i, j, _, closes in page["open_pairs"]:
        closure.plot(*u[[i, j]].T, color=MUTED, linestyle=":", linewidth=1)
        word = "closes" if closes else "stays open"
        closure.text(*(u[i] + u[j]) / 2, word, backgroundcolor="white", **LABEL)
    for point, grad in zip(u, page["grad_u_closure"], strict=True):
        arrow(closure, point, -titles[closure][1] * grad, INK, 1.4)
    arrow(closure, np.array([-1.1, -1.2]), 0.7 * page["theta"], MUTED, 1)
    closure.text(-0.65, -0.9, "every force\nlies along θ", **LABEL)

    springs = dict(zip(edges, page["grad_d_growth"], strict=True))
    draw_springs(growth, u, springs, titles[growth][1], digits=3)
    return figure


if __name__ == "__main__":
    plots.save(first_spring(), HERE / "forces-spring.png", dpi=100)
    plots.save(mtne(), HERE / "forces-mtne.png", dpi=110)
    plots.save(bidne(), HERE / "forces-bidne.png", dpi=100)
    plots.save(error_figure({"mtne": cases("mtne")}), HERE / "gradcheck.png", dpi=110)
