"""Commands that run at every prompt or tool call. They import next to nothing, and no third-party library."""
