"""What passes between subtone and a decoder process: JSON fields, then raw bytes."""

import json
import struct
from typing import IO, Any, NamedTuple

_SIZES = struct.Struct("<QQ")


class Message(NamedTuple):
    fields: dict[str, Any]
    data: bytes = b""


def write_message(pipe: IO[bytes], message: Message) -> None:
    """Write a message, and leave flushing to the caller."""
    fields = json.dumps(message.fields).encode()
    pipe.write(_SIZES.pack(len(fields), len(message.data)) + fields)
    pipe.write(message.data)


def read_message(pipe: IO[bytes]) -> Message:
    """Wait for a whole message. Raises EOFError if the other side has gone."""
    fields_size, data_size = _SIZES.unpack(_read_exactly(pipe, _SIZES.size))
    return Message(json.loads(_read_exactly(pipe, fields_size)), _read_exactly(pipe, data_size))


def _read_exactly(pipe: IO[bytes], size: int) -> bytes:
    data = pipe.read(size)
    if len(data) < size:
        raise EOFError
    return data
