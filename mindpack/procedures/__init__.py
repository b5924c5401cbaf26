"""Drawing, checking and replaying procedures."""
