"""What editors, Windows and git do to a text file that they save."""

import codecs
import re

SAVINGS = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: codecs.BOM_UTF8 + data,
    "utf-16": lambda data: data.replace(b"\n", b"\r\n").decode().encode("utf-16"),
    "stripped spaces": lambda data: re.sub(rb"(?m) +$", b"", data),
    "no final newline": lambda data: data[:-1],
    "stripped end": lambda data: re.sub(rb"(?m) +$", b"", data).rstrip(b"\n") + b"\n",
    "blank lines at the end": lambda data: data + b"\n\n",
}
