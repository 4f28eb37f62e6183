"""HTML and SVG as a tree, so that users' text is always escaped."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any
from xml.etree.ElementTree import Element


def tag(name: str, /, *content: Any, **attributes: Any) -> Element:
    """An element. Content is text, elements, None, or iterables of those.

    `name` may end in a class, as in "p.note". In attributes' names, _ stands for -.
    """
    name, _, css_class = name.partition(".")
    element = Element(name, {"class": css_class} if css_class else {})
    for key, value in attributes.items():
        element.set(
            key.replace("_", "-"), f"{value:.1f}" if isinstance(value, float) else str(value)
        )
    _append(element, content)
    return element


def _append(element: Element, content: Iterable[Any]) -> None:
    for item in content:
        if isinstance(item, Element):
            element.append(item)
        elif isinstance(item, str) and len(element):
            element[-1].tail = (element[-1].tail or "") + item
        elif isinstance(item, str):
            element.text = (element.text or "") + item
        elif item is not None:
            _append(element, item)


def counted(count: int, noun: str, plural: str = "") -> str:
    """ "1 event", "1,200 events"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
