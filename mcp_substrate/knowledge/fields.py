"""Argument types, and look-ups, that several of the knowledge tools share."""

import json
from typing import Annotated, Any

from pydantic import AfterValidator

from mcp_substrate.model import ontology
from mcp_substrate.model.errors import InvalidArgument
from mcp_substrate.model.records import Domain, Entity, Session
from mcp_substrate.registry.fields import Name, OptionalName, doc
from mcp_substrate.store import directory, domains, sessions
from mcp_substrate.store.commit import Commit
from mcp_substrate.store.snapshot import Snapshot

EntityName = Annotated[Name, doc("The entity's name or an alias.")]
SessionDomain = Annotated[OptionalName, doc("Default: the session's domain.")]
AnyDomain = Annotated[OptionalName, doc("Default: all domains.")]
OptionalSessionId = Annotated[str, AfterValidator(str.strip)] | None
TypeOrLabel = Annotated[str, AfterValidator(ontology.check_label)]


def canonical(properties: dict[str, Any] | None) -> str | None:
    """A connection's properties as stored."""
    if not properties:
        return None
    try:
        text = json.dumps(
            properties, sort_keys=True, ensure_ascii=False, allow_nan=False, separators=(",", ":")
        )
        text.encode()
    except (TypeError, ValueError, RecursionError):
        raise InvalidArgument(
            "It must be plain JSON: text, finite numbers, lists, objects."
        ) from None
    return text


def _storable(properties: dict[str, Any]) -> dict[str, Any]:
    canonical(properties)
    return properties


Properties = Annotated[dict[str, Any], AfterValidator(_storable)]


def texts(given: list[str] | None) -> tuple[str, ...] | None:
    return None if given is None else tuple(given)


def optional_domain(snapshot: Snapshot, name: str | None) -> Domain | None:
    return None if name is None else domains.require(snapshot, name)


def domain_for(commit: Commit, session: Session, name: str | None) -> Domain:
    """The domain that a write names, else its session's."""
    return optional_domain(commit, name) or session.domain


def subject(commit: Commit, session_id: str, name: str, domain: str | None) -> Entity:
    """Join the session, and find the entity that a write is about."""
    session = sessions.join(commit, session_id)
    return directory.resolve(commit, name, domain_for(commit, session, domain))
