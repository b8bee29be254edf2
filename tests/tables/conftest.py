import openpyxl
import pytest


@pytest.fixture
def save(tmp_path):
    """Write text as a file; ` / ` stands for a line break."""

    def write(text, encoding="utf-8"):
        path = tmp_path / "data.csv"
        path.write_bytes((text.replace(" / ", "\n") + "\n").encode(encoding))
        return path

    return write


@pytest.fixture
def workbook(tmp_path):
    def write(formats=None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
            for cell, number_format in (formats or {}).items():
                sheet[cell].number_format = number_format
        book.save(tmp_path / "data.xlsx")
        return tmp_path / "data.xlsx"

    return write
