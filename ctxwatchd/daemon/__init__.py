"""The daemon: one loop, one writer, one instance. Whatever can block runs in a lane beside it."""
