"""What was done to a mind: log, undo and prune."""
