"""Loaded by the project's own Python, of any version 3, when a command runs in a plain copy.

An editable install points at the original files. This sends those imports to the copy.
"""

import importlib.machinery
import importlib.util
import json
import os
import sys
from typing import Any

_PLAN = json.loads(os.environ.get("SHADOW_REDIRECT", '{"copies": {}}'))


def _moved(path: str) -> str:
    real = os.path.realpath(path)
    for root, copy in _PLAN["copies"].items():
        if (real + os.sep).startswith(copy + os.sep):
            break
        if (real + os.sep).startswith(root + os.sep):
            return str(copy) + real[len(root) :]
    return path


class _Redirect:
    """For installs that use a finder or links of their own in place of an entry in sys.path."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> Any:
        others = [finder for finder in sys.meta_path if finder is not cls and hasattr(finder, "find_spec")]
        # Finders in front of this one have had their turn, and may be the caller.
        for finder in (f for f in others if sys.meta_path.index(f) > sys.meta_path.index(cls)):
            spec = finder.find_spec(name, path, target)
            if spec is None:
                continue
            if not (spec.has_location and spec.origin) or _moved(spec.origin) == spec.origin:
                return spec
            if not os.path.exists(_moved(spec.origin)):
                raise ModuleNotFoundError("No module named " + repr(name), name=name)
            return importlib.util.spec_from_file_location(name, _moved(spec.origin))
        return None


def _install() -> None:
    here = os.path.dirname(__file__)
    sys.path[:] = [_moved(entry) for entry in sys.path if entry != here]
    if _PLAN["copies"]:
        sys.meta_path.insert(0, _Redirect)
        open(_PLAN["proof"], "w").close()
    # This file stands in front of any sitecustomize that the Python has of its own.
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize")
    if spec and spec.loader and spec.origin != __file__:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


_install()
