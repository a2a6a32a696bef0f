"""Reads what earlier releases stored, where that differs from what is written today.

A field that was only added needs nothing here: a file without it gets the field's default.
"""

from collections.abc import Collection, Mapping
from itertools import product
from typing import Any

from pulse.base.validate import field, mapping, table_of

# What a script or a form leaves around an id.
_PADDING = ("", " ", "  ", "\t", "\n", "\r\n")


def upgrade_people(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Version 0.1.0 stored ids without their platform, and had no key to say so."""
    people: dict[str, Any] = field(fields, "people", table_of(mapping), {})
    return {author: {"platform_unknown": True, **person} for author, person in people.items()}


def old_spellings(ids: Collection[str]) -> set[str]:
    """Version 0.1.0 took an id as it came, so a file may be named by the digest of any of these."""
    from unicodedata import normalize

    forms = {normalize(form, one) for one in ids for form in ("NFC", "NFD")}
    forms |= {f"{one}.0" for one in ids if one.isdecimal()}
    return set(map("".join, product(_PADDING, forms, _PADDING)))
