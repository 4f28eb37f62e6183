"""Reading the manual's Markdown: its code, links and headings."""

import io
import re
from contextlib import redirect_stdout
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PAGES += sorted([*ROOT.glob("examples/**/*.md"), *ROOT.glob("data/*.md")])
FENCE = re.compile(r"^(<!-- not run -->\s*)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def text(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    """The page without its fenced blocks."""
    return FENCE.sub("", text(page))


def run(page):
    """Run the page's Python in one namespace and return it.

    An `output` block must be exactly what the Python block before it printed.
    """
    source, names, printed = text(page), {"__name__": "page"}, ""
    for block in FENCE.finditer(source):
        skipped, language, body = block.groups()
        line = source.count("\n", 0, block.start(3))
        if language == "python" and not skipped:
            with redirect_stdout(io.StringIO()) as stream:
                exec(compile("\n" * line + body, f"<{page.name}>", "exec"), names)
            printed = stream.getvalue()
        elif language == "output":
            assert printed == body, f"{page}:{line}: the code printed\n{printed}"
    return names


def links(page):
    """Each relative link and image: its label, the file and the anchor."""
    plain = re.sub(r"\$`.*?`\$", "", prose(page))
    found = re.findall(r"\[([^\[\]]*)\]\(([^)\s]+)\)", plain)
    found += [("", target) for target in re.findall(r'(?:src|href)="([^"]+)"', plain)]
    for label, target in found:
        if not re.match(r"[a-z]+:", target):
            path, _, anchor = target.partition("#")
            yield label, page.parent / path if path else page, anchor


def anchors(page):
    """The anchors that GitHub gives the page's headings."""
    return {anchor_of(title) for title in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)}


def anchor_of(title):
    return re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
