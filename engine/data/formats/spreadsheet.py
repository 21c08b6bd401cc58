"""Workbooks of Excel and LibreOffice: xlsx, xls and ods."""

from seqdeck.engine.data.formats.table import Row, Table, as_text
from seqdeck.engine.data.user_file import UserFile, failing_to_read


def read(file: UserFile) -> Table:
    """The largest sheet. A formula gives the value that was saved with it."""
    from python_calamine import CalamineError, CalamineWorkbook

    with file.open() as stream, failing_to_read(f"{file} as a spreadsheet", CalamineError):
        book = CalamineWorkbook.from_filelike(stream)
        every = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
        sheets = [sheet for sheet in every if sheet.height]
    sheets.sort(key=lambda sheet: sheet.height * sheet.width, reverse=True)
    if sheets[1:]:
        file.note(f"Read the sheet {sheets[0].name!r}, and not {', '.join(repr(one.name) for one in sheets[1:])}.")
    rows = sheets[0].to_python(skip_empty_area=False) if sheets else []
    return Table(file, (Row(number, list(map(as_text, cells))) for number, cells in enumerate(rows, 1)), unit="row")
