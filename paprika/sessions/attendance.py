"""Makes a browser on a display fit for a person, and lets the session follow them from tab to tab."""

from collections.abc import Callable

from paprika.browser.cdp import Session
from paprika.browser.context import Context

REPORT_INPUT = """for (const kind of ["pointerdown", "keydown"])
  addEventListener(kind, (event) => event.isTrusted && report(""), true);
// A link to mail or to an app is blocked on a display, and the notice of that would take the page's place.
globalThis.navigation?.addEventListener("navigate", (event) => {
  if (!/^(https?|blob|data|about):/.test(event.destination.url)) event.preventDefault();
});"""
# Without a window manager, a pop-up window could be neither moved nor closed. One that names no size opens as a tab.
POPUPS_AS_TABS = """window.open = new Proxy(window.open, {
  apply: (open, self, [url, name, features]) =>
    Reflect.apply(open, self, [url, name, String(features).match(/no(opener|referrer)(?!=(no|0))/gi)?.join()]),
});"""


def attend(context: Context, is_attended: Callable[[], bool]) -> None:
    def follow(session: Session, _: object) -> None:
        if is_attended():
            context.front = context.tab_of(session) or context.front

    context.is_attended = is_attended
    context.tell_all("Page.addScriptToEvaluateOnNewDocument", source=POPUPS_AS_TABS)
    context.watch_documents("paprika-attendance", REPORT_INPUT, follow)
    context.on("Context.tabOpened", follow)
