"""`ctxwatchd demo`: `story` plays an invented session in a `sandbox`, and `stage` shows what the real daemon does."""
