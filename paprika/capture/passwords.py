"""Keeps what was typed into a password field, by a script or a person, out of what a session stores."""

import base64
import html
import re

from paprika.browser.cdp import Json, Session
from paprika.browser.context import Context
from paprika.capture.exchange import Exchange

WORLD, BINDING = "paprika-passwords", "reportPassword"
# A field stays a password field when the page lets the typist see it.
WATCH_FIELDS = f"""{{
  const fields = new WeakMap();
  for (const kind of ["focusin", "input"]) addEventListener(kind, (event) => {{
    const [field] = event.composedPath();
    const isSecret = field.type === "password" || /password/.test(field.autocomplete);
    if (isSecret && !fields.has(field)) fields.set(field, Math.random());
    if (fields.has(field)) {BINDING}(`${{fields.get(field)}} ${{field.value}}`);
  }}, true);
}}"""
MASK = "[redacted]"
MAX_PASSWORDS, MAX_CHARS = 1000, 1000
JSON_ESCAPES = {'"': '\\"', "\\": "\\\\", "/": "\\/", "\t": "\\t"}


class Passwords:
    def __init__(self) -> None:
        self._fields: dict[str, str] = {}
        self._known: dict[str, None] = {}  # in order
        self._pattern: re.Pattern[str] | None = None

    def watch(self, context: Context) -> None:
        context.tell_all("Runtime.addBinding", name=BINDING, executionContextName=WORLD)
        context.tell_all("Page.addScriptToEvaluateOnNewDocument", source=WATCH_FIELDS, worldName=WORLD)
        context.on("Runtime.bindingCalled", self._reported)
        context.on("Network.requestWillBeSent", lambda _, __: self._commit())

    def note(self, field: str, value: str) -> None:
        # Each key changes the value. It counts once something may have sent it, or when it is wiped or replaced.
        earlier = self._fields.get(field, "")
        if not (value.startswith(earlier) or value == earlier[:-1]):
            self._commit()
        self._fields[field] = value[:MAX_CHARS]

    def mask(self, exchange: Exchange) -> None:
        self._commit()
        if not self._known:
            return
        exchange.url, exchange.page_url = self.mask_url(exchange.url), self.mask_url(exchange.page_url or "") or None
        body = self._mask_text(exchange.request_body.decode(errors="surrogateescape"))
        exchange.request_body = body.encode(errors="surrogateescape")
        exchange.request_headers = [(name, self._mask_header(name, value)) for name, value in exchange.request_headers]
        exchange.headers = [(name, self._mask_header(name, value)) for name, value in exchange.headers]

    def mask_url(self, url: str) -> str:
        """Only in the query, so that a password such as `admin` does not take a part of the path with it."""
        address, mark, query = url.partition("?")
        return address + mark + self._mask_text(query)

    def mask_markup(self, markup: str) -> str:
        """Some frameworks copy what is typed into the field's `value` attribute."""
        self._commit()
        for password in self._known:
            for escaped in (html.escape(password, quote=False), password.replace("&", "&amp;")):
                markup = markup.replace(' value="{}"'.format(escaped.replace('"', "&quot;")), f' value="{MASK}"')
        return markup

    def _mask_header(self, name: str, value: str) -> str:
        if name.lower() in ("referer", "location"):
            return self.mask_url(value)
        return self._mask_text(value) if name.lower().startswith("x-") or "pass" in name.lower() else value

    def _mask_text(self, text: str) -> str:
        self._commit()
        if self._known and not self._pattern:
            spellings = "|".join(map(_spellings, sorted(self._known, key=len, reverse=True)))
            # Whole words only, and not the name of a field: `password` is both. An escape such as %22 ends a word.
            before, after = r"(?:(?<![A-Za-z0-9])|(?<=%[0-9A-Fa-f]{2}))", r"(?![A-Za-z0-9=]|\"\s*:)"
            self._pattern = re.compile(f'{before}(?<!name="){"(?:" + spellings + ")"}{after}')
        return self._pattern.sub(MASK, text) if self._pattern else text

    def _reported(self, _: Session, event: Json) -> None:
        if event["name"] == BINDING:
            self.note(*event["payload"].split(" ", 1))

    def _commit(self) -> None:
        for value in self._fields.values():
            if value and value not in self._known and len(self._known) < MAX_PASSWORDS:
                self._known[value], self._pattern = None, None
        self._fields.clear()


def _spellings(password: str) -> str:
    """A pattern for it in plain text, a form, a URL, JSON or XML, or alone in Base64."""

    def ways(character: str) -> str:
        utf8, utf16 = character.encode(errors="replace"), character.encode("utf-16-be", "surrogatepass").hex()
        escapes = "".join(f"%(?:25)?{byte:02x}" for byte in utf8) + "|" + re.sub("....", r"\\\\u\g<0>", utf16)
        plain = {character, JSON_ESCAPES.get(character, character), html.escape(character), character.replace(" ", "+")}
        if character in JSON_ESCAPES:
            escapes += f"|%5c%{ord(character):02x}"
        return f"(?:{'|'.join(map(re.escape, sorted(plain, key=len, reverse=True)))}|(?i:{escapes}))"

    encoded = base64.b64encode(password.encode(errors="replace")).decode()
    return "|".join("".join(map(ways, form)) for form in (password, encoded))
