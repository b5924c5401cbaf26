"""What a project commits: mindpack.toml and mindpack.lock."""
