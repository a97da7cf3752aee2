"""Keys that name a node in both layouts. They are stored in `_Legacy`, and hold no user's words."""


def domain(domain_id: int) -> str:
    return f"d{domain_id}"


def session(session_id: str) -> str:
    return f"s{session_id}"


def entity(entity_id: int) -> str:
    return f"e{entity_id}"


def version(entity_id: int, number: int) -> str:
    return f"v{entity_id}.{number}"


def entity_id_of(key: str) -> int | None:
    """The entity of a version's key."""
    return int(key[1:].partition(".")[0]) if key.startswith("v") else None
