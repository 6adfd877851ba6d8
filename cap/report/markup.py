"""HTML is built as a tree, so text is text."""

from base64 import b64encode
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring


def add(parent: Element, tag: str, text: str = "", style: str = "", **attributes: object) -> Element:
    """An underscore in an attribute's name stands for a hyphen. One that is None is left out."""
    named = {name.replace("_", "-"): str(value) for name, value in attributes.items() if value is not None}
    element = SubElement(parent, tag, named | ({"class": style} if style else {}))
    element.text = text
    return element


def html(element: Element) -> str:
    return tostring(element, "unicode", method="html").encode(errors="replace").decode()


def data_url(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"


@cache
def asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")
