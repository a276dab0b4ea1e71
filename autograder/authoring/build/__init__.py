"""From a source notebook to a release and a bundle."""
