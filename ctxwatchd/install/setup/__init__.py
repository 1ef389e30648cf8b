"""What `ctxwatchd setup` offers to do, and to undo. An offer changes nothing until it is applied."""
