"""The sheets of an xlsx workbook."""

import io
from typing import Any

from clawock_assets.domain.core.errors import InputError, quoted
from clawock_assets.sources.tables.cells import as_cell
from clawock_assets.sources.tables.grid import Grid, split_head
from clawock_assets.sources.tables.source import SourceFile
from clawock_assets.sources.tables.workbook_size import check_workbook_size


def workbook_grids(file: SourceFile, sheet: str | None) -> list[Grid]:
    try:
        check_workbook_size(file)
        sheets = _read_sheets(file, sheet)
    except (InputError, MemoryError, KeyboardInterrupt, SystemExit):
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
