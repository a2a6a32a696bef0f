from router.fields import read_json, read_payload

__all__ = ["read_json", "read_payload"]
