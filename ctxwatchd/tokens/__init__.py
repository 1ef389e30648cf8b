"""Token counts for text that no agent has reported on."""
