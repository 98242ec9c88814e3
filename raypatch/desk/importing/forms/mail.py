"""Unwrap a mail, with the standard library's parser."""

from __future__ import annotations

import email
import email.errors
import email.header
import re
from collections.abc import Iterator
from contextlib import suppress
from email.message import Message

from raypatch.node.diffs.lines import Reader

_PLAIN = ("", "7bit", "8bit", "binary")
_ENCODED = ("quoted-printable", "base64", "uuencode", "x-uuencode", "uue", "x-uue")


def open_mail(reader: Reader) -> tuple[str, Reader]:
    """Its subject and its body. In a body that was encoded, line numbers are approximate."""
    at, lines = reader.number, reader.rest()
    length = next((n + 1 for n, line in enumerate(lines) if line.isspace()), len(lines))
    try:
        mail = email.message_from_bytes(b"".join(lines))
        if mail.get_content_maintype() != "multipart" and _encoding(mail) in _PLAIN:
            reader.split_off(length)
            return _subject(mail), reader
        body = b"".join(_texts(mail))
    except (ValueError, RecursionError) as error:
        raise reader.error(f"this mail cannot be read: {error}", at) from error
    return _subject(mail), Reader.of(body, reader.source, at + length)


def _texts(part: Message) -> Iterator[bytes]:
    inner = part.get_payload() if part.is_multipart() else []
    parts = [each for each in inner if isinstance(each, Message)]
    if part.get_content_subtype() in ("alternative", "signed"):
        parts = parts[:1]  # the rest are the same text as HTML, or a signature
    for each in parts:
        yield from _texts(each)
    encoding = _encoding(part)
    data = b"" if parts or part.get_content_maintype() == "image" else part.get_payload(decode=True)
    if part.defects or not isinstance(data, bytes):
        raise ValueError("it is damaged or cut off")
    if encoding not in (*_PLAIN, *_ENCODED) or part.get_content_subtype() == "html":
        raise ValueError(f"it has a part of type {part.get_content_type()} in {encoding!r}")
    if data:
        yield b"".join(Reader.of(data, "its attachment").rest())


def _encoding(part: Message) -> str:
    if str(part.get_param("format")).lower() == "flowed":
        raise ValueError("its lines were wrapped again when it was sent (format=flowed)")
    return str(part.get("Content-Transfer-Encoding", "")).strip().lower()


def _subject(mail: Message) -> str:
    with suppress(ValueError, LookupError, email.errors.HeaderParseError):
        words = email.header.decode_header(mail.get("Subject", ""))
        known = [(text, "utf-8" if name == "unknown-8bit" else name) for text, name in words]
        return re.sub(r"\s+", " ", str(email.header.make_header(known)))
    return ""
