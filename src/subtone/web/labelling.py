"""The labelling server. Clips are asked for by id, so no request can name a file."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, FastAPI, Response

from subtone.audio.decode import read
from subtone.audio.encode import to_wav
from subtone.errors import AudioError
from subtone.labelling.session import Session, UnknownClipError
from subtone.labelling.table import ConflictError
from subtone.web.app import make_app

Label = Annotated[str, Body(embed=True)]
Held = Annotated[list[str], Body(embed=True, max_length=10_000)]


def create_app(session: Session) -> FastAPI:
    app = make_app({"/": "label.html"}, statuses={UnknownClipError: 404, ConflictError: 409})

    @app.post("/next")
    def take_next(held: Held) -> dict[str, str | None]:
        return {"id": session.next(held)}

    @app.get("/clips/{clip_id}")
    def describe(clip_id: str) -> dict[str, Any]:
        fields = session.clip(clip_id)._asdict()
        del fields["path"]
        return {"id": clip_id, **fields}

    @app.get("/clips/{clip_id}/audio")
    def audio(clip_id: str) -> Response:
        clip = session.clip(clip_id)
        try:
            samples = read(Path(clip.path), start=clip.start, end=clip.end, channel=clip.channel)
        except AudioError as error:
            session.skip(clip_id)
            raise AudioError(f"Skipped {clip.file}: {error}") from error
        return Response(to_wav(samples), media_type="audio/wav")

    @app.get("/clips/{clip_id}/guess")
    def guess(clip_id: str) -> list[dict[str, Any]]:
        return [
            {"label": name, "share": float(share)} for name, share in session.guess(clip_id).items()
        ]

    @app.put("/clips/{clip_id}/label")
    def put_label(clip_id: str, label: Label) -> dict[str, str]:
        return {"label": session.label(clip_id, label)}

    @app.delete("/clips/{clip_id}/label")
    def delete_label(clip_id: str, label: Label) -> None:
        session.unlabel(clip_id, label)

    @app.put("/clips/{clip_id}/skip")
    def skip(clip_id: str) -> dict[str, None]:
        session.skip(clip_id)
        return {"label": None}

    @app.delete("/clips/{clip_id}/skip")
    def unskip(clip_id: str) -> None:
        session.unskip(clip_id)

    @app.get("/progress")
    def progress() -> dict[str, Any]:
        return session.progress()

    @app.post("/model")
    def save_model() -> dict[str, str]:
        session.trainer.save()
        return {"file": str(session.trainer.model_file)}

    return app
