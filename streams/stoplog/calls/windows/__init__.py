"""PowerShell and `cmd`, read as the bash commands that would do the same."""
