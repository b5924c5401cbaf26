"""Connecting agents' hosts to a mind, and what the hooks have done since."""
