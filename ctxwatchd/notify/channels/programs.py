"""Runs a notifying program: without a shell, and not for long."""

import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress

from ctxwatchd.notify.notification import TIMEOUT_SECONDS, DeliveryError

# These would let a child speak to the service manager in the daemon's name.
_NOT_INHERITED = ("NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID")


def run_program(arguments: Sequence[str], stdin: bytes = b"", seconds: float = 0) -> None:
    """Its output is dropped: it could echo transcript text into the log, and a pipe could outlive it."""
    program, seconds = arguments[0], seconds or TIMEOUT_SECONDS
    try:
        process = subprocess.Popen(
            arguments,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={name: value for name, value in os.environ.items() if name not in _NOT_INHERITED},
            start_new_session=True,  # a process group of its own, so that its children can be ended with it
        )
    except OSError as error:
        raise DeliveryError(f"cannot run {program}: {error.strerror}") from error
    try:
        process.communicate(stdin, timeout=seconds)
    except subprocess.TimeoutExpired:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        with suppress(subprocess.TimeoutExpired):
            process.wait(timeout=0.5)
        raise DeliveryError(f"{program} did not finish in {seconds:g} s and was killed") from None
    finally:
        if process.stdin:
            with suppress(OSError):
                process.stdin.close()
    if process.returncode < 0:
        raise DeliveryError(f"{program} was ended by signal {-process.returncode}")
    if process.returncode:
        raise DeliveryError(f"{program} exited with status {process.returncode}", process.returncode)
