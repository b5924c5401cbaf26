"""Where packs come from: a registry, a file, a git repository or a folder, each behind one interface."""
