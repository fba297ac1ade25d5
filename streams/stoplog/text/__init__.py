"""Matching text: globs, paths, regexes and paths into arguments."""
