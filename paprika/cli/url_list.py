"""URLs as people type and keep them: arguments, text files, and tables saved from a spreadsheet."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO

from paprika.errors import InvalidInput
from paprika.urls import clean_url

MAX_LIST_BYTES = 256 << 20
SAMPLE_ROWS = 200
DELIMITERS = "\t;,|"
SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(/|$))", re.IGNORECASE)
BARE_NAME = re.compile(r"([\w-]+[.。])+[^\W\d_][\w-]+\.?(?P<port>:\d+)?([/?#]|$)")
BARE_ADDRESS = re.compile(r"(localhost|\d{1,3}(\.\d{1,3}){3}|\[[0-9a-f:.]+\])(:\d+)?([/?#]|$)", re.IGNORECASE)
URL_HEADING = re.compile(
    r"(?<![a-z])(ur[li]|link|href|web ?site|site|domain|address|seed)s?(?![a-z])|リンク|アドレス|サイト"
)

Row = tuple[int, list[str]]  # its line number and its cells


@dataclass
class UrlList:
    urls: dict[str, None] = field(default_factory=dict)  # in order, each once
    rejected: list[dict[str, str]] = field(default_factory=list)
    repeats: int = 0

    def add(self, text: str, where: str, spaces_allowed: bool = True) -> None:
        try:
            url = typed_url(text)
            if not spaces_allowed and len(text.split()) > 1:
                raise InvalidInput(f"{text[:200]!r} holds a space: write it as %20, or put # before a comment")
        except InvalidInput as error:
            self.rejected.append({"where": where, "detail": str(error)})
            return
        self.repeats += url in self.urls
        self.urls[url] = None


def gather_urls(arguments: Iterable[str], files: Iterable[IO[bytes]]) -> UrlList:
    found = UrlList()
    for number, text in enumerate(arguments, 1):
        found.add(text, f"argument {number}")
    for file in files:
        read_list(file.read(MAX_LIST_BYTES + 1), str(file.name), found)
    return found


def typed_url(text: str) -> str:
    """A bare name is taken as HTTPS; an IP address, localhost or a name with an unusual port as HTTP."""
    text = _trim(text)
    if "\ufffd" in text:
        raise InvalidInput("the URL is not in UTF-8; save the file as UTF-8")
    if name := BARE_NAME.match(text):
        return clean_url(f"{'https' if name['port'] in (None, ':443', ':8443') else 'http'}://{text}")
    if BARE_ADDRESS.match(text):
        return clean_url(f"http://{text}")
    if not SCHEME.match(text):
        raise InvalidInput(f"{text[:200]!r} is neither a URL nor a domain name")
    return clean_url(text)


def read_list(data: bytes, name: str, found: UrlList) -> None:
    if len(data) > MAX_LIST_BYTES:
        raise InvalidInput(f"{name} is larger than {MAX_LIST_BYTES >> 20} MiB")
    if b"\0" in data[:4096]:
        raise InvalidInput(f"{name} is not UTF-8 text: if it is a workbook or UTF-16, save it as CSV UTF-8")
    text = data.decode("utf-8-sig", errors="replace")
    try:
        table = _find_table(text, name)
        for number, cell in _column(text, *table) if table else _lines(text):
            found.add(cell, f"{name}, line {number}", spaces_allowed=bool(table))
    except csv.Error as error:
        raise InvalidInput(f"{name} cannot be read as CSV: {error}") from None


def _lines(text: str) -> Iterator[tuple[int, str]]:
    lines = [(number, _trim(re.split(r"(?:^|\s)#", line, maxsplit=1)[0])) for number, line in enumerate(_file(text), 1)]
    lines = [(number, line) for number, line in lines if line.strip(DELIMITERS)]
    first_url = next((position for position, (_, line) in enumerate(lines) if _is_url(line)), 0)
    # A heading marks what is above it as a title. Without one, such lines are mistakes and are reported.
    return iter(lines[first_url:] if first_url and _is_heading(lines[first_url - 1][1]) else lines)


def _column(text: str, delimiter: str, column: int, after_line: int) -> Iterator[tuple[int, str]]:
    # An extra line at the end comes back as a row of its own, unless an open quote swallows it.
    *rows, (last_number, last_cells) = _rows(f"{text}\nend", delimiter)
    if last_cells != ["end"]:
        raise csv.Error(f"a quote on line {last_number} is never closed")
    for number, cells in rows:
        if number > after_line:
            yield number, cells[column] if column < len(cells) else ""


def _find_table(text: str, name: str) -> tuple[str, int, int] | None:
    """The delimiter, the URL column and the header's line, if the text is a table of several columns."""
    sample = "".join(line[:10_000] for _, line in zip(range(SAMPLE_ROWS), _file(text), strict=False))
    tables = {delimiter: list(_rows(sample, delimiter)) for delimiter in DELIMITERS}
    delimiter = max(tables, key=lambda each: _regularity(tables[each]))
    rows = tables[delimiter]
    if _regularity(rows)[0] * 2 <= sum(any(map(_is_url, cells)) for _, cells in rows):
        return None
    first = next(position for position, (_, cells) in enumerate(rows) if any(map(_is_url, cells)))
    above, body = rows[:first], rows[first:]
    header = next((row for row in reversed(above) if len(row[1]) > 1 and any(map(_is_heading, row[1]))), None)
    header = header or (above[-1] if above and len(above[-1][1]) > 1 else None)
    if not header and delimiter != "\t" and all(_is_url(cells[0]) for _, cells in body):
        # Commas also occur inside URLs. Only the file's name, or a space or a quote, tells the two apart.
        saved_as_table = name.lower().endswith(".csv") and not above
        if not (
            saved_as_table
            or any(re.search(rf'[\s"]{delimiter}|{delimiter}[\s"]', line.rstrip()) for line in _file(sample))
        ):
            return None
    return delimiter, _url_column(header[1] if header else [], body, name), header[0] if header else 0


def _regularity(rows: list[Row]) -> tuple[int, int]:
    """How many rows with a URL share one width of several cells, and how many rows at all have that width."""
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1 and any(map(_is_url, cells)))
    return sum(widths.values()), sum(len(cells) in widths for _, cells in rows)


def _url_column(headings: list[str], body: list[Row], name: str) -> int:
    """The column headed URL, else the one that both its heading and its cells point to."""
    filled = sorted({column for _, cells in body for column, cell in enumerate(cells) if _is_url(cell)})
    heading = {column: _fold(headings[column]) if column < len(headings) else "" for column in filled}
    with_scheme = [
        c for c in filled if any(c < len(cells) and "://" in cells[c] and _is_url(cells[c]) for _, cells in body)
    ]
    named = [column for column in filled if _is_heading(heading[column])]
    exact = [column for column in filled if heading[column] in ("url", "urls")]
    columns = exact or [column for column in named if column in with_scheme] or named or with_scheme or filled
    if len(columns) > 1:
        which = " and ".join(repr(headings[c]) if heading[c] else str(c + 1) for c in columns)
        raise InvalidInput(f"{name} has URLs in the columns {which}: head the one to capture 'URL', and no other")
    return columns[0]


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(_file(text), delimiter=delimiter, skipinitialspace=True)
    number = 1
    for cells in reader:
        # "#" alone heads a column of row numbers.
        is_comment = bool(cells) and cells[0].startswith("#") and cells[0].strip() != "#"
        if any(cell.strip() for cell in cells) and not is_comment:
            yield number, cells
        number = reader.line_num + 1


def _file(text: str) -> io.StringIO:
    return io.StringIO(text, newline=None)


def _trim(text: str) -> str:
    text = text.strip().strip("\u200b\ufeff")
    return text[1:-1].strip() if text[:1] + text[-1:] in ('""', "''", "<>", "“”") else text


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", _trim(text)).lower()


def _is_heading(text: str) -> bool:
    return len(text) <= 40 and not _is_url(text) and bool(URL_HEADING.search(_fold(text)))


def _is_url(text: str) -> bool:
    text = _trim(text)
    return bool(re.match(r"https?://", text, re.IGNORECASE) or BARE_NAME.match(text) or BARE_ADDRESS.match(text))
