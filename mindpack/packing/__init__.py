"""Packs as files: export, verify and inspect."""
