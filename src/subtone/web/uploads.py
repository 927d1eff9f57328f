"""Reading an upload into memory, within a limit."""

import asyncio
import sys
from collections.abc import AsyncGenerator
from typing import NamedTuple

from fastapi import HTTPException, Request
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

MEGABYTE = 1_000_000
SECONDS_BEFORE_STALLED = 30.0


class Upload(NamedTuple):
    data: bytes
    name: str | None


class _InMemoryForm(MultiPartParser):
    spool_max_size = sys.maxsize  # Starlette would move a file of over 1 MB to the disk.


async def read_upload(request: Request, *, megabytes: float) -> Upload:
    """Take the raw body, or the one file of a form."""
    chunks = _read_chunks(request, megabytes)
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return Upload(b"".join([chunk async for chunk in chunks]), None)
    try:
        form = await _InMemoryForm(request.headers, chunks, max_files=1).parse()
    except MultiPartException as error:
        raise HTTPException(400, f"The form cannot be read. {error.message}") from error
    try:
        fields = [field for _, field in form.multi_items()]
        files = [field for field in fields if isinstance(field, UploadFile)]
        if not files:
            raise HTTPException(400, "The form holds no file.")
        if len(fields) > 1:
            raise HTTPException(400, "The form may hold only the file. Put options in the query.")
        return Upload(await files[0].read(), files[0].filename)
    finally:
        await form.close()


async def _read_chunks(request: Request, megabytes: float) -> AsyncGenerator[bytes, None]:
    too_large = HTTPException(413, f"The upload is over the limit of {megabytes:g} MB.")
    room = megabytes * MEGABYTE
    if int(request.headers.get("content-length", 0)) > room:
        raise too_large
    stream = request.stream()
    try:
        while chunk := await asyncio.wait_for(anext(stream), SECONDS_BEFORE_STALLED):
            room -= len(chunk)
            if room < 0:
                raise too_large
            yield chunk
    except (TimeoutError, ClientDisconnect) as error:
        raise HTTPException(408, "The upload stopped before its end.") from error
