from router import InputError, host, memory

__all__ = ["InputError", "host", "memory"]
