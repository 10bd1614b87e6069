"""Headless Chromium, driven by the DevTools protocol over a pair of pipes."""

import json
import os
import select
import shutil
import subprocess

from harness.sandbox import PATIENCE_SECONDS

OPTIONS = [
    "--headless",
    "--remote-debugging-pipe",
    # Its own sandbox does not start as root, or in most containers.
    "--no-sandbox",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
KEY_CODES = {"Enter": 13, "Escape": 27, "ArrowDown": 40}


class Browser:
    def __init__(self, folder):
        commands, self._commands = os.pipe()
        self._answers, answers = os.pipe()
        # Chromium reads descriptor 3, and writes to 4.
        line = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh"]
        self._process = subprocess.Popen(
            [*line, shutil.which("chromium"), *OPTIONS, f"--user-data-dir={folder}"],
            stdin=commands,
            stdout=answers,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"HOME": str(folder)},
        )
        os.close(commands)
        os.close(answers)
        self._unread, self._events, self._session = b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self):
        # The end of its commands makes it quit.
        os.close(self._commands)
        try:
            self._process.wait(PATIENCE_SECONDS)
        finally:
            self._process.kill()
            os.close(self._answers)

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._answers], [], [], PATIENCE_SECONDS)[0], "Chromium hangs"
            chunk = os.read(self._answers, 1 << 20)
            assert chunk, "Chromium has ended"
            self._unread += chunk
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        if "method" in message:
            self._events.append(message)
        return message

    def _seen(self, *methods):
        return [event["params"] for event in self._events if event["method"] in methods]

    def call(self, method, **params):
        command = {"id": 1, "method": method, "params": params, **self._session}
        os.write(self._commands, json.dumps(command).encode() + b"\0")
        while "id" not in (message := self._receive()):
            pass
        assert "error" not in message, message
        return message["result"]

    def open(self, file, fragment="", width=1280):
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        for url in ("about:blank", file.as_uri() + fragment):
            self._events.clear()
            self.call("Page.navigate", url=url)
            while not self._seen("Page.loadEventFired"):
                self._receive()

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        return self.value(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)"
        )

    def click(self, selector):
        event = "new MouseEvent('click', {bubbles: true})"
        self.value(f"document.querySelector({json.dumps(selector)}).dispatchEvent({event})")

    def press(self, *keys):
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            code = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **code)
            self.call("Input.dispatchKeyEvent", type="keyUp", **code)

    def requests(self):
        return [each["request"]["url"] for each in self._seen("Network.requestWillBeSent")]

    def complaints(self):
        """Exceptions, console messages, and what the page's policy refused."""
        return self._seen("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")
