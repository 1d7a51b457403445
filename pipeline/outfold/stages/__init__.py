"""One short file a stage: read artifacts, call the core, write artifacts."""
