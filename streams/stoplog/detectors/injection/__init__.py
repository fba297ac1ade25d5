"""The built-in injection scorer: weighted phrases, looked for in text with its disguises removed."""
