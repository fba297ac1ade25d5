"""Save points: keeping, before a call runs, whatever git could not give back, and putting it back afterwards."""
