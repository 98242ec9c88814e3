"""Write a zip file, copying members of another without recompressing them.

zipfile cannot do that, and recompressing Ray's libraries is nearly all the cost of a wheel.
"""

from __future__ import annotations

import struct
import zipfile
import zlib
from typing import BinaryIO

from raypatch.errors import PatchError
from raypatch.node.files.reading import MIB

_LOCAL_HEADER_SIZE = 30
_UTF8_NAMES = 0x800
_VERSION = 20


class ArchiveWriter:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._directory: list[bytes] = []

    def copy(self, name: str, member: zipfile.ZipInfo, source: BinaryIO) -> None:
        source.seek(member.header_offset + _LOCAL_HEADER_SIZE - 4)
        source.seek(sum(struct.unpack("<HH", source.read(4))), 1)  # past its name and extra field
        sizes = (member.CRC, member.compress_size, member.file_size)
        self._begin(name, member, member.compress_type, sizes)
        for offset in range(0, member.compress_size, MIB):
            self._stream.write(source.read(min(MIB, member.compress_size - offset)))

    def add(self, name: str, data: bytes, like: zipfile.ZipInfo) -> None:
        """A new member, with the time and mode of `like`."""
        compressor = zlib.compressobj(6, zlib.DEFLATED, -zlib.MAX_WBITS)
        packed = compressor.compress(data) + compressor.flush()
        self._begin(name, like, zipfile.ZIP_DEFLATED, (zlib.crc32(data), len(packed), len(data)))
        self._stream.write(packed)

    def finish(self) -> None:
        directory, count = b"".join(self._directory), len(self._directory)
        end = _pack("<4H2LH", 0, 0, count, count, len(directory), self._stream.tell(), 0)
        self._stream.write(directory + b"PK\x05\x06" + end)

    def _begin(
        self, name: str, like: zipfile.ZipInfo, method: int, sizes: tuple[int, int, int]
    ) -> None:
        year, month, day, hour, minute, second = like.date_time
        date, time = (year - 1980) << 9 | month << 5 | day, hour << 11 | minute << 5 | second // 2
        encoded = name.encode()
        fields = (_VERSION, _UTF8_NAMES, method, time, date, *sizes, len(encoded), 0)
        shared = _pack("<5H3L2H", *fields)
        place = _pack("<3H2L", 0, 0, 0, like.external_attr, self._stream.tell())
        maker = _pack("<2B", _VERSION, like.create_system)
        self._directory.append(b"PK\x01\x02" + maker + shared + place + encoded)
        self._stream.write(b"PK\x03\x04" + shared + encoded)


def _pack(layout: str, *values: int) -> bytes:
    try:
        return struct.pack(layout, *values)
    except struct.error as error:
        message = "The wheel would exceed the limit of 4 GiB or 65,535 files."
        raise PatchError(message, "Install it, and run `raypatch apply` there.") from error
