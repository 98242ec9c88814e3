"""The names that we use from `typing`, without the cost of importing it.

Importing `typing` and building its named tuples would take a fifth of a run that has nothing
to do. Type checkers see the real ones. Annotations are never evaluated, and aliases are strings.
"""

from collections import namedtuple

__all__ = [
    "TYPE_CHECKING",
    "Any",
    "BinaryIO",
    "NamedTuple",
    "NoReturn",
    "Protocol",
    "TextIO",
    "TypeAlias",
]

TYPE_CHECKING = False

if TYPE_CHECKING:
    from typing import Any, BinaryIO, NamedTuple, NoReturn, Protocol, TextIO

    from typing_extensions import TypeAlias
else:
    Any = BinaryIO = NoReturn = Protocol = TextIO = TypeAlias = object

    class _NamedTupleType(type):
        def __new__(cls, name, bases, body):
            fields = body["__annotations__"]
            defaults = [body[field] for field in fields if field in body]
            made = namedtuple(name, fields, defaults=defaults)
            for key in body.keys() - fields.keys():
                setattr(made, key, body[key])
            return made

    NamedTuple = type.__new__(_NamedTupleType, "NamedTuple", (), {})
