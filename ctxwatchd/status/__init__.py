"""The present figures: `status.json`, the prompt file and the table."""
