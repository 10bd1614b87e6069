"""Loads the adapter's modules as if they had no files.

So coverage does not measure them, tracebacks leave them out, and sys.path stays as it was.
"""

import os
import sys

PREFIX = "testwake_"
folder = ""


def load(name: str) -> object:
    if name not in sys.modules:
        with open(f"{folder}/{name}.py", "rb") as file:
            code = compile(file.read(), f"<{name}>", "exec")
        module = sys.modules[name] = type(sys)(name)
        exec(code, vars(module))
    return sys.modules[name]


def start(plugins: str) -> None:
    global folder
    folder = plugins
    try:
        # Until the hooks are in place, no import finds these.
        for name in ("marks", "keepers", "packages", "launchers", "importlib_bootstrap"):
            load(PREFIX + name)
        sys.modules[PREFIX + "importlib_bootstrap"].install()
    except Exception:
        # This Python's import system is another. With no claims to come, all its packages count.
        for place in sys.path:
            os.access(f"/testwake-mark/list/\n{place}", os.F_OK)
