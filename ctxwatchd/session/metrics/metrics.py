"""Gathers the figures for the health check and the report."""

from ctxwatchd.session.observer import Observer


class Metrics(Observer):
    pass
