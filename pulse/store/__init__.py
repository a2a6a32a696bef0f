"""The only code that reads or writes the workspace: locks, atomic replacement and versions."""
