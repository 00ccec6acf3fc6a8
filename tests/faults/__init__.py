"""`./dev faults`: deployments that are killed at random moments must converge on the next run."""
