"""Personal data. `finder` puts the detectors together."""
