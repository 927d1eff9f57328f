"""What the OpenAPI document says of ``POST /predict``."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from subtone.features.records import Status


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
        400: "The form is malformed, or does not hold exactly one file.",
        401: "The server has a token, and the request lacks it.",
        403: "The request comes from another site, or names a foreign host.",
        408: "The upload stalled.",
        413: "The upload is too large, or its audio too long.",
        422: "The audio cannot be read, or a query value is wrong.",
        503: "The server is full. Try again after the seconds in Retry-After.",
    }.items()
}
