"""Everything on one machine: the local broker, `stoplog dev` and the demo."""
