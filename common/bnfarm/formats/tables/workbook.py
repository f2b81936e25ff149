"""A sheet of a workbook as CSV, so that titles and blank rows are found in one way."""

import csv
import io

from bnfarm.errors import InputError, listing, suggestion
from bnfarm.formats.tables.cells import check_size

SUFFIXES = ("xlsx", "xlsm", "xlsb", "xls", "ods")


def sheet_as_csv(data: bytes, name: str | None) -> bytes:
    try:
        import python_calamine as calamine
    except ImportError:
        raise InputError(
            "reading a workbook needs the excel extra",
            "Run pip install python-calamine (the `excel` extra), or save the sheet as CSV.",
        ) from None
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        if name is not None and name not in book.sheet_names:
            raise InputError(f"there is no sheet {name!r}", suggestion(name, book.sheet_names))
        names = book.sheet_names if name is None else [name]
        sheets = (book.get_sheet_by_name(title, load_merged_cells=False) for title in names)
        filled = [sheet for sheet in sheets if sheet.height]
    except calamine.CalamineError as error:
        raise InputError("this is not a sound workbook", f"{error}.") from None
    if len(filled) > 1:
        problem = f"the workbook has several sheets: {listing(sheet.name for sheet in filled)}"
        raise InputError(problem, "Choose one with --sheet.")
    text = io.StringIO()
    for sheet in filled:
        check_size(sheet.total_height + 1, sheet.total_width + 1)
        rows = sheet.to_python(skip_empty_area=False)
        csv.writer(text).writerows(map(_shown, row) for row in rows)
    return text.getvalue().encode()


def _shown(value: object) -> str:
    """A cell as a spreadsheet shows it, which keeps 15 digits of a number."""
    if isinstance(value, bool):
        return str(value).upper()
    return f"{value:.15g}" if isinstance(value, float) else str(value)
