from router import InputError, files, host, memory

__all__ = ["InputError", "files", "host", "memory"]
