"""Makes untrusted transcript text safe to keep and show. No I/O."""
