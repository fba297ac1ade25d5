"""Events, decisions and the values that they are made of."""
