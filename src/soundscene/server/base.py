"""What the apps of `serve` and `studio` both start from: the guard, errors and the page's files."""

from collections.abc import Callable, Iterator
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import PurePosixPath
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from soundscene.server import schemas
from soundscene.server.failures import reply_to
from soundscene.server.guard import Access, Guard, Limits
from soundscene.version import __version__

_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


def new_app(title: str, page: Traversable, access: Access, limits: Limits) -> FastAPI:
    # FastAPI's own documentation pages would load scripts from another site.
    app = FastAPI(title=title, version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Guard, access=access, limits=limits)
    # FastAPI would answer these two itself. Every other error reaches the guard.
    app.add_exception_handler(HTTPException, _explain)
    app.add_exception_handler(RequestValidationError, _explain)
    for path, asset in (*_assets(page, "/"), *_assets(files(__package__) / "shared", "/shared/")):
        reply = _serving(asset.read_bytes(), _MEDIA_TYPES[PurePosixPath(asset.name).suffix])
        app.add_api_route(path.removesuffix("index.html"), reply, include_in_schema=False)
    return app


def new_api(access: Access) -> APIRouter:
    statuses = (400, 401, 403, 404, 408, 409, 413, 422, 503)
    # The guard checks the token. This only puts it into the schema.
    token = [Depends(HTTPBearer(auto_error=False))] if access.token else []
    refusals: dict[int | str, Any] = {status: {"model": schemas.Problem} for status in statuses}
    return APIRouter(prefix="/v1", dependencies=token, responses=refusals)


def _assets(folder: Traversable, prefix: str) -> Iterator[tuple[str, Traversable]]:
    for asset in folder.iterdir():
        if PurePosixPath(asset.name).suffix in _MEDIA_TYPES:
            yield prefix + asset.name, asset


def _serving(content: bytes, media_type: str) -> Callable[[], Any]:
    async def reply() -> Response:
        return Response(content, media_type=media_type)

    return reply


async def _explain(_: Request, error: Exception) -> Response:
    return reply_to(error)
