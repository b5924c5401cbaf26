"""Text as text: words, similarity, clipping and TOML."""
