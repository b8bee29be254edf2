"""The options of every command that reads a table, in the order of `ReadOptions`' fields.

A command declares each with the default None and passes them on:
`ReadOptions(separator, decimal, date_order, encoding, sheet, header_row)`.
"""

from typing import Annotated, Any

import typer


def _option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="Reading files (detected by default)")


Separator = Annotated[
    str | None, _option("--separator", "NAME", "comma, semicolon, tab, pipe, space, or the character itself.")
]
Decimal = Annotated[str | None, _option("--decimal", "MARK", "The decimal mark: point or comma.")]
DateOrder = Annotated[str | None, _option("--date-order", "ORDER", "How to read 01/02/03: dmy, mdy or ymd.")]
Encoding = Annotated[str | None, _option("--encoding", "NAME", "Such as utf-8, cp1252 or shift_jis.")]
Sheet = Annotated[str | None, _option("--sheet", "NAME", "The sheet of a workbook, by name or from 1 on.")]
HeaderRow = Annotated[int | None, _option("--header-row", "LINE", "The line that names the columns; 0 if none does.")]
