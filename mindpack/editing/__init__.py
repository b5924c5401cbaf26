"""A mind's own records: init, list, show, add, edit and forget."""
