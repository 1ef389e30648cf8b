"""Decides whether a call failed, and on what."""

from ctxwatchd.session.failures.diagnosis import Diagnosis, diagnose

__all__ = ["Diagnosis", "diagnose"]
