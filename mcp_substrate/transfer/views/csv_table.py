"""One table, with a row for each entity and each connection."""

import csv
import json
import re
from pathlib import Path

from mcp_substrate.transfer.views.scene import CONNECTION_FIELDS, ENTITY_FIELDS, Scene

_ENDS = ("source", "target", "source_domain", "target_domain")
_COLUMNS = list(
    dict.fromkeys(("kind", "name", "source", "type", "target", *ENTITY_FIELDS, *_ENDS))
    | dict.fromkeys(CONNECTION_FIELDS)
)
# A spreadsheet that is set to semicolons or tabs also starts a cell after one of those.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t]))(?=[\s"]*[=+\-@＝＋－＠])|^(?=[\t\r])""")
_GUARD = re.compile(r"""(?:^|(?<=[;\t]))'(?=[\s"']*[=+\-@＝＋－＠])|^'(?=[\t\r])""")


def write(path: Path, scene: Scene) -> None:
    # Excel reads UTF-8 only after a byte-order mark.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        table = csv.DictWriter(file, _COLUMNS)
        table.writeheader()
        for node in scene.nodes():
            table.writerow(_cells({"kind": "entity"} | node.fields))
            for source, target, fields in node.links:
                ends = (source.name, target.name, source.domain, target.domain)
                row = dict(zip(_ENDS, ends, strict=True))
                table.writerow(_cells({"kind": "connection"} | row | fields))


def unguarded(cell: str) -> str:
    """A cell's text without the marks that keep it from being a formula."""
    text = _GUARD.sub("", cell)
    return text if _cell(text) == cell else cell


def _cells(fields: dict[str, object]) -> dict[str, object]:
    return {column: _cell(value) for column, value in fields.items()}


def _cell(value: object) -> object:
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    return _FORMULA.sub("'", value) if isinstance(value, str) else value
