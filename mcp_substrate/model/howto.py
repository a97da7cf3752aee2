"""HOWTO.xml: how a model should use the store."""

from functools import cache
from pathlib import Path
from xml.etree import ElementTree


@cache
def text() -> str:
    """The whole guide."""
    # A build copies it beside this module; an editable install reads the checkout's own.
    built = Path(__file__).with_name("HOWTO.xml")
    source = built if built.is_file() else Path(__file__).parents[2] / built.name
    return source.read_text(encoding="utf-8")


def essential_rules() -> list[str]:
    """The five rules that matter most, a line each."""
    rules = ElementTree.fromstring(text()).iterfind("essentials/rule")
    return [" ".join((rule.text or "").split()) for rule in rules]
