"""Python loads this at start-up. It holds no annotations, so that any version can read it."""

import os
import sys

_folder = os.path.dirname(__file__)
sys.path[:] = [folder for folder in sys.path if folder != _folder]

if sys.version_info >= (3, 8) and "TESTWAKE_UNITS" in os.environ:
    _loader = sys.modules["testwake_loader"] = type(sys)("testwake_loader")
    with open(_folder + "/testwake_loader.py", "rb") as _file:
        exec(compile(_file.read(), "<testwake_loader>", "exec"), vars(_loader))
    _loader.start(_folder)

# The installation may have a module of this name, which this one hides.
_own_module = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError:
    sys.modules["sitecustomize"] = _own_module
