"""The project memory as text. No I/O."""
