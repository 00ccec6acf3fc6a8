"""What `./dev` runs. None of it ships with the collection."""
