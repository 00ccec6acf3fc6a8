"""Feeds random input to the readers that this collection implements itself."""
