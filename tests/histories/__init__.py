"""Runs random histories of deployments beside plain Helm, and checks that the collection loses nothing."""
