"""Turns the ledger into facts, and chooses those that fit a document."""
