from router.payload import time_of

__all__ = ["time_of"]
