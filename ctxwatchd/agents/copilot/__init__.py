"""GitHub Copilot CLI's event logs."""
