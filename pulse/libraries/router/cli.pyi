from router.cli import parse_arguments, read_payload

__all__ = ["parse_arguments", "read_payload"]
