"""What the classifiers share while they are fitted."""
