"""Draws pairs of manifests, and compares what we refuse with what plain Helm fails at."""
