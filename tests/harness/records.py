"""Reads and rewrites what testwake stores, with right checksums. See testwake/base/codec.hpp."""

import ctypes
import struct

SIZE_DIGITS = 8
CHECKSUM_BYTES = 8


def seal(content):
    checksum = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    checksum.argtypes, checksum.restype = [ctypes.c_char_p, ctypes.c_size_t], ctypes.c_uint64
    return content + number(checksum(content, len(content)))


def number(value):
    return struct.pack("<Q", value)


def text(value):
    value = value.encode() if isinstance(value, str) else value
    return struct.pack("<I", len(value)) + value


class Entry:
    """A `.result` file that holds outputs, which are the last field of its header."""

    def __init__(self, path):
        self.path = path
        content = path.read_bytes()
        start = -SIZE_DIGITS - int(content[-SIZE_DIGITS:])
        self.log, header = content[:start], content[start : -SIZE_DIGITS - CHECKSUM_BYTES]
        at = header.index(b"testwake outputs 1\n")
        self.fields = header[: at - len(text(""))]
        self.outputs = header[at:-CHECKSUM_BYTES]

    @classmethod
    def holding(cls, cache, output):
        paths = [each for each in cache.rglob("*.result") if text(output) in each.read_bytes()]
        assert paths, f"no entry holds {output}"
        return [cls(each) for each in paths]

    def save(self):
        self.save_header(self.fields + text(seal(self.outputs)))

    def save_header(self, content):
        header = seal(content)
        self.path.write_bytes(self.log + header + b"%0*d" % (SIZE_DIGITS, len(header)))
