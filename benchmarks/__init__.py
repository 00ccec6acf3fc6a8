"""Measurements that are too slow, or too much about time, to be tests."""
