"""A host of the owner's own, which sends the neutral events as JSON or through `Sidecar`."""
