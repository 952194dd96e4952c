"""The routes. Each one calls what the command line calls."""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from importlib.resources import files
from pathlib import PurePosixPath
from typing import Annotated, Any, TypeVar

from fastapi import Depends, FastAPI, File, Query, Request, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from soundscene.model import thresholds
from soundscene.model.classifier import Decision, Model
from soundscene.model.smoothing import Smoothing
from soundscene.outputs.plots.palette import colours
from soundscene.parallel.runtime import cores
from soundscene.server import schemas
from soundscene.server.failures import reply_to
from soundscene.server.guard import Access, Guard, Limits
from soundscene.server.job import UploadJob
from soundscene.version import __version__

T = TypeVar("T")
Upload = Annotated[UploadFile, File(description="A recording, in any usual format.")]
Unknown = Annotated[
    bool, Query(description="Answer (unknown) for sounds unlike the training data.")
]
Thresholds = Annotated[
    list[str] | None, Query(description="The least probability for an answer, as P or LABEL=P.")
]

_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": schemas.Problem} for status in (400, 401, 403, 408, 413, 422, 503)
}
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


def _smoothing(
    hop: Annotated[float | None, Query(description="Seconds between windows.")] = None,
    min_duration: Annotated[float | None, Query(description="Seconds, of a segment.")] = None,
    switch_penalty: float = Smoothing.switch_penalty,
) -> Smoothing:
    return Smoothing(hop, min_duration, switch_penalty)


Smoothed = Annotated[Smoothing, Depends(_smoothing)]


def create_app(model: Model, access: Access, limits: Limits, least: Mapping[str, float]) -> FastAPI:
    # FastAPI's own documentation pages would load scripts from another site.
    app = FastAPI(title="soundscene", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Guard, access=access, limits=limits)
    # With a queue of their own, the workers need not wait for the event loop to hand out work.
    # The spare one fills a core while another waits for the interpreter lock.
    workers = ThreadPoolExecutor(cores() + 1)
    new_job = partial(UploadJob, model.on_one_core, most_seconds=limits.audio_seconds)
    # The guard checks the token. This only puts it into the schema.
    token = [Depends(HTTPBearer(auto_error=False))] if access.token else []
    api: dict[str, Any] = {"responses": _REFUSALS, "dependencies": token}

    async def decided(unknown: Unknown = True, threshold: Thresholds = None) -> Decision:
        """A request's thresholds take the place of the server's."""
        return model.decision(unknown, thresholds.parse(threshold) or least)

    async def upload(file: Upload, decision: Annotated[Decision, Depends(decided)]) -> UploadJob:
        return new_job(file, decision)

    Job = Annotated[UploadJob, Depends(upload)]  # noqa: N806
    run = partial(_while_client_waits, workers)

    answer = schemas.Tags if model.thresholds else schemas.Classification

    @app.post("/v1/classify", response_model=answer, **api)
    async def classify(request: Request, job: Job) -> Any:
        """Give a recording its label, or its tags."""
        return await run(request, job, job.classify)

    @app.post("/v1/timeline", response_model=list[schemas.Segment], **api)
    async def timeline(request: Request, job: Job, smoothing: Smoothed) -> Any:
        """Cut a recording into labelled segments."""
        return await run(request, job, partial(job.timeline, smoothing))

    @app.post("/v1/analysis", response_model=schemas.Analysis, **api)
    async def analysis(request: Request, job: Job, smoothing: Smoothed) -> Any:
        """A timeline with everything that the page draws."""
        return await run(request, job, partial(job.analyse, smoothing))

    @app.get("/v1/model", response_model=schemas.ModelInfo, **api)
    async def describe() -> Any:
        """Describe the model, and this server's limits."""
        return model.info() | {"colours": colours(model.labels), "limits": asdict(limits)}

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    # FastAPI would answer these two itself. Every other error reaches the guard.
    app.add_exception_handler(HTTPException, _explain)
    app.add_exception_handler(RequestValidationError, _explain)
    for asset in files(__package__).joinpath("page").iterdir():
        reply = _serving(asset.read_bytes(), _MEDIA_TYPES[PurePosixPath(asset.name).suffix])
        path = "/" if asset.name == "index.html" else f"/{asset.name}"
        app.add_api_route(path, reply, include_in_schema=False)
    return app


async def _while_client_waits(
    workers: Executor, request: Request, job: UploadJob, work: Callable[[], T]
) -> T:
    """Do the work on a thread, and abandon it if the client leaves or the server stops."""
    result = asyncio.wrap_future(workers.submit(work))
    departure = asyncio.create_task(_client_leaves(request))
    either: list[asyncio.Future[Any]] = [result, departure]
    try:
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not result.done():
            raise ClientDisconnect
        return result.result()
    finally:
        job.abandoned.set()
        result.cancel()
        departure.cancel()


async def _client_leaves(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


def _serving(content: bytes, media_type: str) -> Callable[[], Any]:
    async def reply() -> Response:
        return Response(content, media_type=media_type)

    return reply


async def _explain(_: Request, error: Exception) -> Response:
    return reply_to(error)
