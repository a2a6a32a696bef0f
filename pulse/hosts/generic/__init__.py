"""A host of the owner's own, which sends the neutral events as JSON or through `Sidecar`."""

from pulse.hosts.host import Host

HOST = Host("generic", has_persona=False, reuses_call_ids=True)
