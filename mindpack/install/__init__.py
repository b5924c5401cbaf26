"""Packs from registries: install, update, outdated and audit."""
