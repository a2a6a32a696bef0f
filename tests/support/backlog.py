import sys


def drain(buffer, cursor=0, *, repair=False):
    """All of a buffer's batches as one."""
    return next(buffer.batches(cursor, sys.maxsize, repair=repair))
