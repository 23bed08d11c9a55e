"""A small site that changes as the clock moves, so that Harvester can be tried with no internet."""

import json
import random
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_LAYOUT = """<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>
<style>body {{ font: 18px/1.5 Georgia, serif; max-width: 44em; margin: 2em auto }} nav a {{ margin-right: 1em }}
footer {{ color: #666; border-top: 1px solid #ccc; margin-top: 2em }}</style>
<nav><a href="/">About</a><a href="/notices">Notices</a><a href="/berths">Berths</a><a href="/works">Works</a></nav>
<main><h1>{title}</h1>{content}</main><footer>Demo Harbour. This page was made at {now}.</footer></html>"""
_PLACES = ("The north quay", "The fuel dock", "The inner lock", "The ferry ramp", "The east channel")
_EVENTS = (
    "is closed for dredging",
    "is open again",
    "has a new speed limit",
    "is short of lighting",
    "has been surveyed",
)


def _about(minute: int) -> str:
    return "<p>This page keeps its content. Only the time in its footer moves, which is not a change.</p>"


def _notices(minute: int) -> str:
    def notice(at: int) -> str:
        chance = random.Random(at)
        stamp = time.strftime("%H:%M", time.gmtime(at * 60))
        return f"<li>{stamp} UTC: {chance.choice(_PLACES)} {chance.choice(_EVENTS)}.</li>"

    return f"<p>A notice is added each minute.</p><ul>{''.join(notice(minute - age) for age in range(5))}</ul>"


def _berths(minute: int) -> str:
    return """<p>A script fills in this figure, which moves every two minutes.</p><p id="free"></p><script>
    fetch("/berths.json").then((answer) => answer.json())
      .then(({ free }) => { document.getElementById("free").textContent = `${free} berths are free.`; });</script>"""


def _works(minute: int) -> str | None:
    return None if minute % 5 == 4 else "<p>This page is taken down for one minute in five, and then comes back.</p>"


PAGES: dict[str, tuple[str, Callable[[int], str | None]]] = {
    "/": ("About the harbour", _about),
    "/notices": ("Notices to mariners", _notices),
    "/berths": ("Free berths", _berths),
    "/works": ("Planned works", _works),
}


class _Handler(BaseHTTPRequestHandler):
    started = time.time()

    def do_GET(self) -> None:
        minute = int(time.time() // 60)
        if self.path == "/berths.json":
            self._answer("application/json", json.dumps({"free": 10 + minute // 2 % 30}))
            return
        title, write = PAGES.get(self.path, ("", lambda minute: None))
        # The works page counts from the start, so that the first harvest finds it.
        if write is _works:
            minute = int(time.time() - self.started) // 60
        content = write(minute)
        if content is None:
            self.send_error(404)
        else:
            self._answer("text/html", _LAYOUT.format(title=title, content=content, now=time.strftime("%H:%M:%S")))

    def _answer(self, media_type: str, body: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", media_type)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: object) -> None:
        """Log no requests."""


def serve_in_background(port: int) -> None:
    threading.Thread(target=ThreadingHTTPServer(("127.0.0.1", port), _Handler).serve_forever, daemon=True).start()
