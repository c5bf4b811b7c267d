"""Takes passwords out of text, in the spellings in which pages send them. Free of I/O.

Masking too much would spoil the archive. So what might well stand for something else, such as `1` or the `pass` that
is on its way to be `password1`, is masked only after the name of a password field.
"""

import base64
import binascii
import html
import re
from collections.abc import Collection
from contextlib import suppress
from urllib.parse import unquote

MASK = "[redacted]"
TELLING_CHARS = 6
MAX_BEGINNING_CHARS = 64
CHARSETS = ("utf-8", "cp1252", "cp1251", "cp932", "euc-jp", "gbk", "euc-kr")
USUAL_NAMES = r"\w{0,20}pass\w{0,20}|pwd?|pin"
# A whole word, and not the name of a field: `password` is both. An escape such as %22 ends a word too.
BEFORE = r'(?:(?<![A-Za-z0-9])|(?<=%[0-9A-Fa-f]{2}))(?<!name=")'
AFTER = r'(?![A-Za-z0-9=]|\\*"\s*:)'
BASE64 = re.compile(r"(?:[A-Za-z0-9+/_-]|%2[BbFf]){8,2000}(?:=|%3[Dd]){0,2}")


class Masker:
    def __init__(self, passwords: Collection[str], field_names: Collection[str]) -> None:
        passwords = sorted(filter(None, map(str.strip, passwords)), key=len, reverse=True)
        telling = [each for each in passwords if len(each) >= TELLING_CHARS]
        names = "|".join([USUAL_NAMES, *("".join(map(_spellings, name)) for name in field_names if name)])
        # A page may send a password as it is typed, to judge its strength.
        self._named = _any(
            rf"({BEFORE}|\b)(?i:{names})(?:\W|%[0-9A-Fa-f]{{2}}){{1,12}}?", [(each, 1) for each in passwords]
        )
        self._anywhere = _any(BEFORE, [(each, _distinct_from(each)) for each in telling])
        self._in_paths = _any(BEFORE, [(each, len(each)) for each in telling if not each.isalpha()])

    def text(self, text: str) -> str:
        text = self._named.sub(rf"\g<before>{MASK}", self._anywhere.sub(MASK, text))
        return BASE64.sub(self._encoded, text)

    def url(self, url: str) -> str:
        origin, path, rest = re.match(r"([^/]*//[^/]*|)([^?#]*)(.*)", url, re.DOTALL).groups()  # type: ignore[union-attr]
        return origin + self._in_paths.sub(MASK, path) + self.text(rest)

    def _encoded(self, word: re.Match[str]) -> str:
        with suppress(binascii.Error):
            decoded = _as_text(base64.urlsafe_b64decode(unquote(word[0]).rstrip("=") + "=="))
            if self._anywhere.search(decoded) or self._named.search(decoded):
                return MASK
        return word[0]


def _distinct_from(password: str) -> int:
    """The length from which its beginning is no ordinary word or number."""
    lengths = range(TELLING_CHARS, len(password))
    return next((n for n in lengths if not (password[:n].isalpha() or password[:n].isdigit())), len(password))


def _any(before: str, passwords: list[tuple[str, int]]) -> re.Pattern[str]:
    """A pattern for each password, or for a beginning of it that has at least the given length."""
    alternatives = []
    for password, least in passwords:
        most = max(least, MAX_BEGINNING_CHARS)
        pattern = f"(?:{''.join(map(_spellings, password[most:]))})?" if password[most:] else ""
        for character in reversed(password[least:most]):
            pattern = f"(?:{_spellings(character)}{pattern})?"
        alternatives.append("".join(map(_spellings, password[:least])) + pattern)
    return re.compile(f"(?P<before>{before})(?:{'|'.join(alternatives) or '(?!)'}){AFTER}")


def _spellings(character: str) -> str:
    """In plain text, a form, a URL, JSON or XML, one inside another, and in the character sets that forms use."""
    if character.isascii() and character.isalnum():
        return character
    code, utf16 = ord(character), character.encode("utf-16-be", "surrogatepass").hex(" ", 2)
    ways = ["".join(rf"\\+u{unit}" for unit in utf16.split()), rf"&#{code};|%26%23{code}%3b|&#x{code:x};"]
    ways += [re.escape(each) for each in (html.escape(character), character.replace(" ", "+")) if each != character]
    for encoded in sorted({character.encode(charset, "ignore") for charset in CHARSETS} - {b""}, key=len, reverse=True):
        ways.append("".join(f"(?:%(?:25)?{byte:02x}|{re.escape(_as_text(bytes([byte])))})" for byte in encoded))
    escaping = r"(?:\\|%5[Cc]){0,7}" if character in '"\\/' else ""
    return f"{escaping}(?i:{'|'.join(ways if character.isascii() else [*ways, character])})"


def _as_text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")
