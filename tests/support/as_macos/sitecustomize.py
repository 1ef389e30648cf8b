"""On the PYTHONPATH, this makes ctxwatchd and its tests believe that they run on macOS. Libraries know better."""

import builtins
import sys


class _Sys:
    platform = "darwin"

    def __getattr__(self, name):
        return getattr(sys, name)

    def __setattr__(self, name, value):
        setattr(_Sys if name == "platform" else sys, name, value)


def _import(name, scope=None, *rest, real=builtins.__import__, **named):
    is_ours = name == "sys" and (scope or {}).get("__name__", "").startswith(("ctxwatchd", "tests"))
    return _Sys() if is_ours else real(name, scope, *rest, **named)


builtins.__import__ = _import
