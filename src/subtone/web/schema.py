"""What ``POST /predict`` takes and gives, as the OpenAPI document shows it."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from subtone.features.extractor import UTTERANCE_SECONDS
from subtone.features.records import Status


class Options(BaseModel):
    """The query. A misspelt option is refused rather than ignored."""

    model_config = ConfigDict(extra="forbid")

    name: str | None = Field(None, max_length=1000, description="What to call the upload.")
    min_confidence: float | None = Field(
        None, ge=0, le=1, description="Below this, give no label: status uncertain."
    )
    utterances: float | None = Field(
        None,
        ge=1,
        le=UTTERANCE_SECONDS,
        description="Cut audio of any length at pauses, into at most this many seconds.",
    )


class Prediction(BaseModel):
    """A clip, or an utterance of a long one. It also has a probability, p_<class>, a class."""

    model_config = ConfigDict(extra="allow")

    file: str = Field(description="The name of the upload.")
    start: float | None = Field(description="In seconds.")
    end: float | None = Field(description="In seconds.")
    label: str | None = Field(description="The likeliest class, if the status is ok.")
    confidence: float | None = Field(description="The probability of that class.")
    status: str = Field(description=f"One of: {', '.join(Status)}.")
    reason: str = Field(description="Why there is no label, or a note on the audio.")


class Refusal(BaseModel):
    """The body of every answer but 200."""

    detail: str = Field(description="The reason, for people to read.")


_AUDIO = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "properties": {"file": _AUDIO}, "required": ["file"]}

UPLOAD = {
    "required": True,
    "content": {
        "application/octet-stream": {
            "schema": {**_AUDIO, "description": "An audio or video file, of any content type."}
        },
        "multipart/form-data": {"schema": {**_FORM, "description": "A form with one such file."}},
    },
}
REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": description}
    for status, description in {
        400: "The form is malformed, or holds anything but one file.",
        401: "The server has a token, and the request lacks it.",
        403: "The request comes from another site, or names a foreign host.",
        408: "The upload stalled.",
        413: "The upload is too large, or its audio too long.",
        422: "The audio cannot be read, or the query is wrong.",
        503: "The server is full. Try again after the seconds in Retry-After.",
    }.items()
}
