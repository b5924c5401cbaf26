"""Packs as folders that people review: build, unpack and diff."""
