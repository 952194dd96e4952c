"""The routes. Each one calls what the command line calls."""

import asyncio
import base64
import io
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path, PurePosixPath
from threading import Lock
from typing import Annotated, Any, TypeVar

import numpy as np
from fastapi import Depends, FastAPI, File, HTTPException, Query, Request, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from fastapi.security import HTTPBearer

from soundscene.audio.decode import Decoder, open_decoder
from soundscene.audio.recording import Recording
from soundscene.audio.sources import Source, Watched
from soundscene.errors import ModelError, SoundsceneError
from soundscene.features.overview import overview
from soundscene.model.classifier import Model
from soundscene.model.timeline import Smoothing
from soundscene.outputs.palette import colours
from soundscene.outputs.timelines import as_record, write_timelines
from soundscene.parallel.threads import cores
from soundscene.server import schemas
from soundscene.server.guard import Access, Guard, Limits
from soundscene.version import __version__

T = TypeVar("T")
Upload = Annotated[UploadFile, File(description="A recording, in any usual format.")]
Unknown = Annotated[
    bool, Query(description="Answer (unknown) for sounds unlike the training data.")
]

SHORT_WAV_BYTES = 4 << 20
_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": schemas.Problem} for status in (400, 401, 403, 408, 413, 422, 503)
}
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


class Service:
    """Work on uploads. Every method runs on a thread, away from the event loop."""

    def __init__(self, model: Model, limits: Limits) -> None:
        self.model, self.limits = model.on_one_core, limits
        self._reading = Lock()

    @contextmanager
    def _open(self, upload: UploadFile) -> Iterator[tuple[Decoder, Source]]:
        def check_length(seconds: float) -> None:
            if seconds > self.limits.audio_seconds:
                hours = self.limits.audio_seconds / 3600
                raise HTTPException(
                    413, f"The audio is over the limit of {hours:g} h. Split it up."
                )

        # The decoder gets the open file and never its name, which is only text in the reply.
        upload.file.seek(0)
        with open_decoder(upload.file, name=upload.filename or "upload") as decoder:
            if wav := decoder.wav:
                check_length(decoder.stated_seconds or 0)
            source: Source = decoder
            if wav and wav.real_samples and wav.real_bytes <= SHORT_WAV_BYTES:
                # Its packets are so quick that two threads would only trade the interpreter lock.
                with self._reading:
                    source = decoder.in_memory()
            yield decoder, Watched(source, check_length)

    def classify(self, upload: UploadFile, unknown: bool) -> dict[str, Any]:
        with self._open(upload) as (decoder, source):
            prediction = self.model.classify_source(source, unknown=unknown)
        return {"file": decoder.name, **prediction.as_record()}

    def timeline(self, upload: UploadFile, smoothing: Smoothing) -> list[dict[str, Any]]:
        with self._open(upload) as (decoder, source):
            recording = Recording.of(Path(decoder.name), decoder)
            segments = self.model.timeline_source(source, smoothing, recording)
        return [as_record(decoder.name, segment) for segment in segments]

    def analyse(self, upload: UploadFile, smoothing: Smoothing) -> dict[str, Any]:
        with self._open(upload) as (decoder, source):
            recording = Recording.of(Path(decoder.name), decoder)
            timeline = self.model.timeline_source(source, smoothing, recording)
        with self._open(upload) as (_, source):
            picture = overview(source)
        downloads = {}
        for form in ("csv", "audacity"):
            text = io.StringIO()
            write_timelines(text, form, [(decoder.name, timeline)], self.model.sample_rate / 2)
            downloads[form] = text.getvalue()
        return {
            "segments": [as_record(decoder.name, segment) for segment in timeline],
            "times": timeline.times.tolist(),
            "probabilities": timeline.probabilities.round(3).tolist(),
            "spectrogram": {
                "hertz": picture.hertz.tolist(),
                "columns": picture.image.shape[1],
                "pixels": base64.b64encode((picture.image * 255).astype(np.uint8).tobytes()),
            },
            "downloads": downloads,
            "damage": decoder.damage,
        }


def _smoothing(
    hop: Annotated[float | None, Query(description="Seconds between windows.")] = None,
    min_duration: Annotated[float | None, Query(description="Seconds, of a segment.")] = None,
    switch_penalty: float = Smoothing.switch_penalty,
    unknown: Unknown = True,
) -> Smoothing:
    return Smoothing(hop, min_duration, switch_penalty, unknown)


def create_app(model: Model, access: Access, limits: Limits) -> FastAPI:
    # FastAPI's own documentation pages would load scripts from another site.
    app = FastAPI(title="soundscene", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Guard, access=access, limits=limits)
    # With a queue of their own, the workers need not wait for the event loop to hand out work.
    # The spare one fills a core while another waits for the interpreter lock.
    service, workers = Service(model, limits), ThreadPoolExecutor(cores() + 1)
    # The guard checks the token. This only puts it into the schema.
    token = [Depends(HTTPBearer(auto_error=False))] if access.token else []
    api: dict[str, Any] = {"responses": _REFUSALS, "dependencies": token}

    async def off_loop(work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.wrap_future(workers.submit(work, *arguments))

    @app.post("/v1/classify", response_model=schemas.Classification, **api)
    async def classify(file: Upload, unknown: Unknown = True) -> Any:
        """Give a recording one label."""
        return await off_loop(service.classify, file, unknown)

    @app.post("/v1/timeline", response_model=list[schemas.Segment], **api)
    async def timeline(file: Upload, smoothing: Annotated[Smoothing, Depends(_smoothing)]) -> Any:
        """Cut a recording into labelled segments."""
        return await off_loop(service.timeline, file, smoothing)

    @app.post("/v1/analysis", response_model=schemas.Analysis, **api)
    async def analysis(file: Upload, smoothing: Annotated[Smoothing, Depends(_smoothing)]) -> Any:
        """A timeline with everything that the page draws."""
        return await off_loop(service.analyse, file, smoothing)

    @app.get("/v1/model", response_model=schemas.ModelInfo, **api)
    async def describe() -> Any:
        """Describe the model, and this server's limits."""
        return model.info() | {"colours": colours(model.labels), "limits": asdict(limits)}

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    app.add_exception_handler(SoundsceneError, _explain)
    app.add_exception_handler(RequestValidationError, _explain)
    for asset in files(__package__).joinpath("page").iterdir():
        reply = _serving(asset.read_bytes(), _MEDIA_TYPES[PurePosixPath(asset.name).suffix])
        path = "/" if asset.name == "index.html" else f"/{asset.name}"
        app.add_api_route(path, reply, include_in_schema=False)
    return app


def _serving(content: bytes, media_type: str) -> Callable[[], Any]:
    async def reply() -> Response:
        return Response(content, media_type=media_type)

    return reply


async def _explain(_: Request, error: Exception) -> Response:
    detail = str(error)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        detail = f"{first['loc'][-1]}: {first['msg']}."
        if first["loc"][0] == "body":
            detail = 'Send the recording as a multipart upload named "file": curl -F file=@walk.wav'
    return JSONResponse({"detail": detail}, 500 if isinstance(error, ModelError) else 422)
