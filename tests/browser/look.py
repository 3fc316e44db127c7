#!/usr/bin/env python3
"""Opens pages in headless Chromium, and writes what each shows.

    look.py [--pictures] PAGE.html...

For each page it writes PAGE.json: what survey.js found in each of VIEWS, and every address that the page
asked for. With --pictures it also writes PAGE.VIEW.png.
"""

import base64
import contextlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

VIEWS = {"light": (900, "light"), "dark": (900, "dark"), "phone": (375, "light")}
SURVEY = Path(__file__).with_name("survey.js").read_text()

# Chromium speaks its DevTools protocol on descriptors 3 and 4, so no port is opened. Its sandbox does not
# start as root or in most containers. It has no D-Bus and no name resolves, so it reaches only the file.
CHROMIUM = """
export DBUS_SYSTEM_BUS_ADDRESS=disabled: DBUS_SESSION_BUS_ADDRESS=disabled:
exec chromium --headless --no-sandbox --disable-gpu --hide-scrollbars --log-level=3 --user-data-dir="$0" \
  --disable-background-networking --no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND' \
  --remote-debugging-pipe 3<&0 4>&1 </dev/null >&2
"""


class Browser:
    def __init__(self, process):
        self.process, self.unread, self.events, self.session = process, b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Page.enable")
        self.call("Network.enable")

    def receive(self):
        while b"\0" not in self.unread:
            self.unread += os.read(self.process.stdout.fileno(), 1 << 20) or sys.exit("Chromium has gone")
        text, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(text))
        return self.events[-1]

    def call(self, method, **params):
        message = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        while "id" not in (reply := self.receive()):
            pass
        return reply["result"] if "result" in reply else sys.exit(f"{method}: {reply}")

    def heard(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        return sys.exit(str(reply)) if "exceptionDetails" in reply else reply["result"].get("value")

    def open(self, page):
        self.call("Page.setLifecycleEventsEnabled", enabled=True)
        self.events.clear()
        loader = self.call("Page.navigate", url=page.resolve().as_uri())["loaderId"]
        while (loader, "load") not in [(e["loaderId"], e["name"]) for e in self.heard("Page.lifecycleEvent")]:
            self.receive()

    def show(self, width, scheme):
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=800,
            deviceScaleFactor=1,
            mobile=width < 500,
        )
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def picture(self):
        whole = {**self.call("Page.getLayoutMetrics")["cssContentSize"], "scale": 1}
        return base64.b64decode(
            self.call("Page.captureScreenshot", clip=whole, captureBeyondViewport=True)["data"]
        )


@contextlib.contextmanager
def chromium():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
        subprocess.Popen(["sh", "-c", CHROMIUM, profile], **pipes) as process,
    ):
        yield Browser(process)  # it ends when its pipe closes


def look(browser, page, pictures):
    browser.open(page)
    seen = {}
    for name, view in VIEWS.items():
        browser.show(*view)
        seen[name] = browser.evaluate(SURVEY)
        if pictures:
            page.with_suffix(f".{name}.png").write_bytes(browser.picture())
    seen["requests"] = [event["request"]["url"] for event in browser.heard("Network.requestWillBeSent")]
    page.with_suffix(".json").write_text(json.dumps(seen))


if __name__ == "__main__":
    with chromium() as browser:
        for argument in sys.argv[1:]:
            if argument != "--pictures":
                look(browser, Path(argument), "--pictures" in sys.argv)
