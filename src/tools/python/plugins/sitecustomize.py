"""Python loads this at start-up. It holds no annotations, so that any version can read it."""

import os
import sys

if sys.version_info >= (3, 8) and "TESTWAKE_UNITS" in os.environ:
    import testwake_importlib_bootstrap

    testwake_importlib_bootstrap.install()

# The installation may have a module of this name, which this one hides.
_own_module = sys.modules.pop("sitecustomize")
sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
try:
    __import__("sitecustomize")
except ImportError:
    sys.modules["sitecustomize"] = _own_module
finally:
    sys.path.insert(0, os.path.dirname(__file__))
