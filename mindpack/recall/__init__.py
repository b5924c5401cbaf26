"""Finding what a mind knows that bears on a task."""
