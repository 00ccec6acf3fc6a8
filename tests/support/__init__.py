"""Fixtures, and the servers behind them."""
