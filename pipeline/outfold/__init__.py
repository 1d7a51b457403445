"""From a tabular competition's files to a strong submission."""
