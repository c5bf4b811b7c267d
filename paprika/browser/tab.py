"""A page in a browser context of its own, with every frame and worker attached before it runs."""

import asyncio
import json
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from typing import Any

from paprika.browser.cdp import CdpError, Json, Session
from paprika.browser.chromium import HEIGHT, WIDTH, Chromium
from paprika.egress.policy import EgressPolicy
from paprika.egress.proxy import EgressProxy

Handler = Callable[[Session, Json], None]


def _bundle(agent: str, *names: str) -> str:
    """Scripts that share one scope, and leave nothing in the page but their agent under a symbol."""
    source = "\n".join((files("paprika.browser") / "scripts" / name).read_text("utf-8") for name in names)
    return f'(() => {{\n{source}\nObject.defineProperty(globalThis, Symbol.for("paprika"), {{value: {agent}}});\n}})()'


COMMON_SCRIPTS = "natives.js", "clock.js", "work.js", "hurry.js"
FRAME_SCRIPT = _bundle(
    "frameAgent", *COMMON_SCRIPTS, "watch.js", "growth.js", "scroll.js", "harvest.js", "video.js", "frame.js"
)
WORKER_SCRIPT = _bundle("workerAgent", *COMMON_SCRIPTS, "worker.js")

ANSWER_SECONDS = 2
SCREEN = {"width": WIDTH, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": False}


class ScriptError(CdpError):
    """Paprika's script failed inside the page."""


@dataclass(eq=False)
class Realm:
    """Where scripts run: one document, or one worker."""

    session: Session
    context_id: int | None = None
    frame_id: str | None = None

    async def ask(self, method: str, *arguments: object, gesture: bool = False) -> Any:
        """Call a method of the agent that Paprika's scripts left here."""
        return await self.evaluate(f'globalThis[Symbol.for("paprika")].{method}(...{json.dumps(arguments)})', gesture)

    async def evaluate(self, expression: str, gesture: bool = False) -> Any:
        reply = await self.session.call(
            "Runtime.evaluate",
            expression=expression,
            contextId=self.context_id,
            awaitPromise=True,
            returnByValue=True,
            userGesture=gesture,
        )
        if "exceptionDetails" in reply:
            raise ScriptError(reply["result"].get("description", "the script failed").partition("\n")[0][:200])
        return reply["result"].get("value")


class Tab:
    """A browser holds one tab at a time, so whatever happens in the browser belongs to it."""

    page: Session
    frame_id: str

    def __init__(self, browser: Chromium, policy: EgressPolicy) -> None:
        self.browser = browser
        self.proxy = EgressProxy(policy)
        self.realms: list[Realm] = []
        self.starting_workers: dict[Session, float] = {}  # and since when
        self.crashed = asyncio.Event()
        self._sessions: dict[str, Session] = {}
        self._handlers: defaultdict[str, list[Handler]] = defaultdict(list)
        self._page_attached = asyncio.Event()
        self._draws_everything = False

    async def open(self) -> None:
        root = self.browser.session
        context = await root.call(
            "Target.createBrowserContext", proxyServer=await self.proxy.start(), proxyBypassList="<-loopback>"
        )
        self._context_id = context["browserContextId"]
        self.on("Target.attachedToTarget", self._attached)
        self.on("Target.detachedFromTarget", self._detached)
        self.on("Runtime.executionContextCreated", self._realm_created)
        self.on("Runtime.executionContextDestroyed", self._realms_destroyed)
        self.on("Runtime.executionContextsCleared", self._realms_destroyed)
        self.on("Inspector.targetCrashed", self._target_crashed)
        self.on("Page.javascriptDialogOpening", _answer_dialog)
        self.on("Debugger.paused", self._worker_starting)
        self.on("Fetch.authRequired", _decline_login)
        _auto_attach(root, "page", "shared_worker", "service_worker")
        root.tell(
            "Browser.setDownloadBehavior",
            behavior="allowAndName",
            browserContextId=self._context_id,
            downloadPath=str(self.browser.downloads),
            eventsEnabled=True,
        )
        await root.call("Target.createTarget", url="about:blank", browserContextId=self._context_id)
        await self._page_attached.wait()
        self.page.tell("Emulation.setFocusEmulationEnabled", enabled=True)
        # Layout sees the whole screen, but only one pixel of it is drawn until `draw_everything`.
        await self.page.call(
            "Emulation.setDeviceMetricsOverride",
            **SCREEN,
            viewport={"x": 0, "y": 0, "width": 1, "height": 1, "scale": 1},
        )

    async def draw_everything(self) -> None:
        if not self._draws_everything:
            self._draws_everything = True
            await self.page.call("Emulation.setDeviceMetricsOverride", **SCREEN)

    async def break_endless_loop(self) -> None:
        """If the page does not answer, abort the script that it is running and let it run no other."""
        with suppress(CdpError, TimeoutError):
            try:
                await asyncio.wait_for(self.page.call("Runtime.evaluate", expression="0"), ANSWER_SECONDS)
            except TimeoutError:
                # Unlike other commands, these two get through to a busy page.
                self.page.tell("Emulation.setScriptExecutionDisabled", value=True)
                await asyncio.wait_for(self.page.call("Runtime.terminateExecution"), ANSWER_SECONDS)

    def cancel_download(self, guid: str) -> None:
        self.browser.session.tell("Browser.cancelDownload", guid=guid, browserContextId=self._context_id)

    def stop_listening(self) -> None:
        for session in (self.browser.session, *self._sessions.values()):
            session.forget_handlers()
        self._handlers.clear()

    async def close(self) -> None:
        self.stop_listening()
        self.proxy.close()
        await self.browser.session.call("Target.disposeBrowserContext", browserContextId=self._context_id)
        for download in self.browser.downloads.glob("*"):
            download.unlink(missing_ok=True)

    @property
    def main_realm(self) -> Realm | None:
        return self.realm_of(self.frame_id)

    def realm_of(self, frame_id: str | None) -> Realm | None:
        return next((realm for realm in reversed(self.realms) if frame_id and realm.frame_id == frame_id), None)

    def on(self, event: str, handler: Handler) -> None:
        """Hear an event from the browser and from every target, present or future."""
        if event not in self._handlers:
            for session in (self.browser.session, *self._sessions.values()):
                session.on(event, partial(self._dispatch, event, session))
        self._handlers[event].append(handler)

    def _dispatch(self, event: str, session: Session, params: Json) -> None:
        for handler in self._handlers[event]:
            handler(session, params)

    def _attached(self, parent: Session, event: Json) -> None:
        session, target = self.browser.session.child(event["sessionId"]), event["targetInfo"]
        kind = target["type"]
        ours = target.get("browserContextId") == self._context_id
        if not ours or (kind == "page" and self._page_attached.is_set()):
            session.tell("Runtime.runIfWaitingForDebugger")
            if ours:  # a pop-up is another page, not part of this one
                parent.tell("Target.closeTarget", targetId=target["targetId"])
            return
        self._sessions[event["sessionId"]] = session
        for name in self._handlers:
            session.on(name, partial(self._dispatch, name, session))
        # Bodies come through the Fetch domain, so the renderer need not keep copies.
        session.tell("Network.enable", maxTotalBufferSize=0, maxResourceBufferSize=0, maxPostDataSize=4096)
        _auto_attach(session, "iframe", "worker")
        if kind in ("page", "iframe"):
            session.tell("Page.enable")
            session.tell("Runtime.enable")
            session.tell("Page.addScriptToEvaluateOnNewDocument", source=FRAME_SCRIPT, runImmediately=kind == "iframe")
        else:
            # A waiting worker has no globals yet. They are there when its own script is about to run.
            self.starting_workers[session] = time.monotonic()
            session.tell("Debugger.enable")
            session.tell("Debugger.setInstrumentationBreakpoint", instrumentation="beforeScriptExecution")
        session.tell("Runtime.runIfWaitingForDebugger")
        if kind == "page":
            self.page, self.frame_id = session, target["targetId"]
            self._page_attached.set()

    def _worker_starting(self, session: Session, _: Json) -> None:
        session.tell("Runtime.evaluate", expression=WORKER_SCRIPT)
        session.tell("Debugger.disable")  # which also resumes it
        self.realms.append(Realm(session))
        self.starting_workers.pop(session, None)

    def _detached(self, _: Session, event: Json) -> None:
        if session := self._sessions.pop(event["sessionId"], None):
            self._realms_destroyed(session, {})
            self._dispatch("Tab.sessionClosed", session, {})

    def _realm_created(self, session: Session, event: Json) -> None:
        context = event["context"]
        details = context.get("auxData", {})
        if details.get("isDefault") and not context["origin"].startswith("chrome"):
            self.realms.append(Realm(session, context["id"], details["frameId"]))

    def _realms_destroyed(self, session: Session, event: Json) -> None:
        only = event.get("executionContextId")
        self.realms = [r for r in self.realms if r.session is not session or only not in (None, r.context_id)]

    def _target_crashed(self, session: Session, _: Json) -> None:
        # A shared or service worker reports an ordinary stop in the same way.
        if any(realm.session is session and realm.frame_id for realm in self.realms) or session is self.page:
            self.crashed.set()
        self._realms_destroyed(session, {})


def _auto_attach(session: Session, *kinds: str) -> None:
    wanted = [{"type": kind} for kind in kinds]
    session.tell("Target.setAutoAttach", autoAttach=True, flatten=True, waitForDebuggerOnStart=True, filter=wanted)


def _answer_dialog(session: Session, _: Json) -> None:
    session.tell("Page.handleJavaScriptDialog", accept=True)


def _decline_login(session: Session, event: Json) -> None:
    session.tell(
        "Fetch.continueWithAuth", requestId=event["requestId"], authChallengeResponse={"response": "CancelAuth"}
    )
