"""Building the full library from public advisories."""
