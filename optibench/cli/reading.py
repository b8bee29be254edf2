"""The options of every command that reads a table."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from optibench.tables import ReadOptions

_FIELDS = {
    "separator": (str, "NAME", "comma, semicolon, tab, pipe, space, or the character itself."),
    "decimal": (str, "MARK", "The decimal mark: point or comma."),
    "date_order": (str, "ORDER", "How to read 01/02/03: dmy, mdy or ymd."),
    "encoding": (str, "NAME", "Such as cp1251 or shift_jis. Unicode and Western text need none."),
    "sheet": (str, "NAME", "The sheet of a workbook, by name or from 1 on."),
    "header_row": (int, "LINE", "The line that names the columns; 0 if none does."),
}


def reads_tables(command: Callable[..., None]) -> Callable[..., None]:
    """Offer a command's keyword `options` as one option for each field of `ReadOptions`."""

    @functools.wraps(command)
    def gathered(*arguments: Any, **keywords: Any) -> None:
        options = ReadOptions(**{name: keywords.pop(name, None) for name in _FIELDS})
        command(*arguments, **keywords, options=options)

    parameters = [each for each in inspect.signature(command).parameters.values() if each.name != "options"]
    for name, (kind, metavar, text) in _FIELDS.items():
        hint: Any = Annotated[kind | None, typer.Option(f"--{name.replace('_', '-')}", metavar=metavar, help=text)]
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint))
    vars(gathered)["__signature__"] = inspect.Signature(parameters)
    gathered.__annotations__ = {each.name: each.annotation for each in parameters}
    return gathered
