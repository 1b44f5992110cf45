"""The sheets of an xlsx workbook."""

import io
import re
import zipfile
from typing import Any

from clawock_assets.domain.core.errors import InputError, quoted
from clawock_assets.sources.tables.cells import as_cell
from clawock_assets.sources.tables.grid import Grid, split_head
from clawock_assets.sources.tables.limits import check_expanded, check_shape
from clawock_assets.sources.tables.source import SourceFile

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*(?<!/)>""")


def workbook_grids(file: SourceFile, sheet: str | None) -> list[Grid]:
    try:
        _check_size(file)
        sheets = _read_sheets(file, sheet)
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    # Damage surfaces as zip, zlib and XML errors, and as Rust panics, which are not Exceptions.
    except BaseException:
        raise InputError(
            f"{file.name}: it is not a readable xlsx workbook. "
            "Unpack it if it is an archive; else save it again as xlsx or CSV."
        ) from None
    return [
        Grid(*split_head((n, [as_cell(value) for value in row]) for n, row in enumerate(rows, 1)), "row", name)
        for name, rows in sheets.items()
    ]


def _check_size(file: SourceFile) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell can ask for all the memory there is."""
    with zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        check_expanded(file.name, sum(member.file_size for member in archive.infolist()))
        archive.getinfo("xl/workbook.xml")
        for member in archive.infolist():
            rows, letters = 0, set()
            for cell in _FILLED_CELL.finditer(archive.read(member)):
                letters.add(cell[1])
                rows = max(rows, int(cell[2]))
            check_shape(file.name, rows, max(map(_column_number, letters), default=0))


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def _read_sheets(file: SourceFile, sheet: str | None) -> dict[str, list[list[Any]]]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(file.content))
    if sheet is None:
        chosen = [
            about.name
            for about in book.sheets_metadata
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
        ]
    else:
        chosen = [name for name in book.sheet_names if name.casefold() == sheet.casefold()]
        if not chosen:
            raise InputError(
                f"{file.name}: it has no sheet {quoted(sheet)}. "
                f"Pass --sheet with one of {', '.join(map(quoted, book.sheet_names))}."
            )
    return {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in chosen}
