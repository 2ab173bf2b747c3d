"""Replies as other languages' JSON writers spell them, put into the protocol's own form.

Flags come as true and false, an empty reference as null, a whole number as 1.0, and an empty list
as null or {}.
"""

from collections.abc import Mapping
from typing import Any

from drillmaster.kb.terms import NOTHING

Kinds = Mapping[str, str]  # by attribute


def standardised(reply: Any, kinds: Kinds) -> Any:
    """Raises ValueError for a value that has no form."""
    match reply:
        case {"op": "view", "entities": list(entities)}:
            reply["entities"] = [_entity(each, kinds) for each in entities]
        case {"op": "frames", "changes": list(changes)}:
            reply["changes"] = [_change(each, kinds) for each in changes]
        case {"op": "answer", "value": bool(flag)}:
            reply["value"] = int(flag)
        case {"op": "welcome", "schema": {"types": list(types)}}:
            for kind in (kind for kind in types if isinstance(kind, dict)):
                kind["values"] = _entity(kind.get("values"), {})
    match reply:
        case {"facts": list(facts)}:
            reply["facts"] = list(map(_fact, facts))
    return _plain(reply)


def _entity(entity: Any, kinds: Kinds) -> Any:
    if not isinstance(entity, dict):
        return entity
    return {name: _value(name, value, kinds) for name, value in entity.items()}


def _change(change: Any, kinds: Kinds) -> Any:
    match change:
        case [frame, entity, str(name), value]:
            return [frame, entity, name, _value(name, value, kinds)]
    return change


def _fact(fact: Any) -> Any:
    match fact:
        case [*fluent, bool(holds)]:
            return [*fluent, int(holds)]
    return fact


def _value(name: str, value: Any, kinds: Kinds) -> Any:
    if isinstance(value, list | dict):
        raise ValueError(
            f"{name[:40]} was sent as {value!r:.40}; an attribute holds one number, flag, name or "
            "id, so use several attributes, or a predicate"
        )
    if value is None and kinds.get(name) in ("number", "flag"):
        raise ValueError(f"{name} was sent as null; send a number")
    return NOTHING if value is None else int(value) if isinstance(value, bool) else value


def _plain(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _plain(value) for key, value in data.items() if value not in (None, {})}
    if isinstance(data, list):
        return list(map(_plain, data))
    return int(data) if isinstance(data, float) and data.is_integer() else data
