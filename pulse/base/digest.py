"""A short stand-in for ids or text that must not be stored or shown as they are."""

from _blake2 import blake2b  # The one in hashlib, which would first load OpenSSL on every hook.


def digest(*parts: str) -> str:
    """Safe as a file name. The parts cannot be read back from it."""
    return blake2b("\0".join(parts).encode(errors="surrogatepass"), digest_size=16).hexdigest()
