"""The routes. Each one calls what the command line calls."""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from importlib.resources import files
from typing import Annotated, Any, TypeVar

from fastapi import Depends, FastAPI, File, Query, Request, UploadFile
from starlette.requests import ClientDisconnect

from soundscene.audio.find import EXTENSIONS
from soundscene.model import thresholds
from soundscene.model.classifier import Decision, Model
from soundscene.model.smoothing import Smoothing
from soundscene.outputs.plots.palette import colours
from soundscene.parallel.runtime import cores
from soundscene.server import schemas
from soundscene.server.base import new_api, new_app
from soundscene.server.guard import Access, Limits
from soundscene.server.job import UploadJob
from soundscene.server.kept import KeptUploads
from soundscene.server.media import add_media_routes

T = TypeVar("T")
Upload = Annotated[UploadFile, File(description="A recording, in any usual format.")]
Unknown = Annotated[
    bool, Query(description="Answer (unknown) for sounds unlike the training data.")
]
Thresholds = Annotated[
    list[str] | None, Query(description="The least probability for an answer, as P or LABEL=P.")
]

Name = Annotated[
    str | None, Query(max_length=1000, description="The file's name, in place of the upload's.")
]
Keep = Annotated[bool, Query(description="Keep the upload a while, for its sound and pictures.")]


def _smoothing(
    hop: Annotated[float | None, Query(description="Seconds between windows.")] = None,
    min_duration: Annotated[float | None, Query(description="Seconds, of a segment.")] = None,
    switch_penalty: float = Smoothing.switch_penalty,
) -> Smoothing:
    return Smoothing(hop, min_duration, switch_penalty)


Smoothed = Annotated[Smoothing, Depends(_smoothing)]


def create_app(model: Model, access: Access, limits: Limits, least: Mapping[str, float]) -> FastAPI:
    app, api = new_app("soundscene", files(__package__) / "page", access, limits), new_api(access)
    kept = KeptUploads(limits.upload_bytes)
    # With a queue of their own, the workers need not wait for the event loop to hand out work.
    # The spare one fills a core while another waits for the interpreter lock.
    workers = ThreadPoolExecutor(cores() + 1)
    new_job = partial(UploadJob, model, most_seconds=limits.audio_seconds)

    async def decided(unknown: Unknown = True, threshold: Thresholds = None) -> Decision:
        """A request's thresholds take the place of the server's."""
        return model.decision(unknown, thresholds.parse(threshold) or least)

    async def upload(
        file: Upload, decision: Annotated[Decision, Depends(decided)], name: Name = None
    ) -> UploadJob:
        return new_job(file, decision, given_name=name)

    Job = Annotated[UploadJob, Depends(upload)]  # noqa: N806
    run = partial(_while_client_waits, workers)

    answer = schemas.Tags if model.thresholds else schemas.Classification

    @api.post("/classify", response_model=answer)
    async def classify(request: Request, job: Job) -> Any:
        """Give a recording its label, or its tags."""
        return await run(request, job, job.classify)

    @api.post("/timeline", response_model=list[schemas.Segment])
    async def timeline(request: Request, job: Job, smoothing: Smoothed) -> Any:
        """Cut a recording into labelled segments."""
        return await run(request, job, partial(job.timeline, smoothing))

    @api.post("/analysis", response_model=schemas.Analysis)
    async def analysis(request: Request, job: Job, smoothing: Smoothed, keep: Keep = False) -> Any:
        """A timeline with everything that the page draws."""
        found = await run(request, job, partial(job.analyse, smoothing))
        if keep:
            found["recording"] = await asyncio.to_thread(kept.keep, job.upload, job.name)
        return found

    @api.delete("/recordings/{recording}", status_code=204)
    def forget(recording: str) -> None:
        """Delete a kept upload now."""
        kept.drop(recording)

    @api.get("/model", response_model=schemas.ModelInfo)
    async def describe() -> Any:
        """Describe the model, and this server's limits."""
        own = {"limits": asdict(limits), "extensions": sorted(EXTENSIONS)}
        return model.info() | {"colours": colours(model.labels)} | own

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    add_media_routes(api, kept.open)
    app.include_router(api)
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
