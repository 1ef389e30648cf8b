"""Checks, reports and trends as screens and pages."""
