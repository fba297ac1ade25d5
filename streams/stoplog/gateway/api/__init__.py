"""The routes, a file for each subject. Detected secrets are masked in all but the raw records."""
