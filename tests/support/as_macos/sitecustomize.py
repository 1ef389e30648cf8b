"""On the PYTHONPATH, this makes ctxwatchd and its tests believe that they run on macOS. Libraries know better."""

import builtins
import sys
from types import ModuleType

_fake = ModuleType("sys")
vars(_fake).update(platform="darwin", __getattr__=lambda name: getattr(sys, name))


def _import(name, scope=None, *rest, real=builtins.__import__, **named):
    is_ours = name == "sys" and (scope or {}).get("__name__", "").startswith(("ctxwatchd", "tests"))
    return _fake if is_ours else real(name, scope, *rest, **named)


builtins.__import__ = _import
