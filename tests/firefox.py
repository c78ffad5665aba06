"""Drives the system's Firefox by WebDriver BiDi. Playwright needs a build of its own."""

import base64
import json
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from itertools import count

from programs import lacking
from websockets.sync.client import connect

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
OFFLINE = 'user_pref("network.dns.disabled", true);\nuser_pref("network.proxy.type", 0);\n'


class Firefox:
    def __init__(self, socket):
        self.socket, self.ids = socket, count()
        self.call("session.new", capabilities={})
        self.tab = {"context": self.call("browsingContext.create", type="tab")["context"]}

    def call(self, method, **params):
        number = next(self.ids)
        self.socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (answer := json.loads(self.socket.recv(timeout=120))).get("id") != number:
            pass
        assert answer["type"] == "success", answer
        return answer["result"]

    def open(self, file, width, height):
        size = {"width": width, "height": height}
        self.call("browsingContext.setViewport", **self.tab, viewport=size)
        self.call("browsingContext.navigate", **self.tab, url=file.as_uri(), wait="complete")

    def evaluate(self, expression):
        asked = {"expression": f"JSON.stringify({expression})", "awaitPromise": False}
        found = self.call("script.evaluate", target=self.tab, **asked)
        assert found["type"] == "success", found
        return json.loads(found["result"].get("value", "null"))

    def screenshot(self):
        return base64.b64decode(self.call("browsingContext.captureScreenshot", **self.tab)["data"])

    def pdf(self):
        a4 = {"page": {"width": 21, "height": 29.7}, "background": True}
        return base64.b64decode(self.call("browsingContext.print", **self.tab, **a4)["data"])


@contextmanager
def running_firefox(profile):
    if not FIREFOX:
        lacking("Firefox")
    (profile / "user.js").write_text(OFFLINE)
    flags = ["--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with (log := profile / "log.txt").open("w") as output:
        process = subprocess.Popen([FIREFOX, *flags], stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 120
        while not (found := re.search(r"BiDi listening on (\S+)\n", log.read_text())):
            assert process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        with connect(f"{found[1]}/session", max_size=None, proxy=None) as socket:
            yield Firefox(socket)
    finally:
        process.terminate()
        process.wait()
