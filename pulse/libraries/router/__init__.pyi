from router import InputError, host

__all__ = ["InputError", "host"]
