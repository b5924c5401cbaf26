"""A team's own records and overrides, as files in git that a mind mirrors."""
