"""Figures for the health check and the report."""
