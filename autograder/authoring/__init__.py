"""From source notebooks to releases and bundles."""
