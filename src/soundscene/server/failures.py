"""The one place where whatever went wrong in a request becomes its reply."""

import asyncio

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, Response

from soundscene.errors import ModelError, SoundsceneError
from soundscene.progress import log

RETRY_SECONDS = 2
_HOW_TO_UPLOAD = 'Send the recording as a multipart upload named "file": curl -F file=@walk.wav'


def unavailable(cause: str) -> HTTPException:
    message = f"{cause} Try again in a moment."
    return HTTPException(503, message, {"Retry-After": str(RETRY_SECONDS)})


def reply_to(error: BaseException) -> Response:
    """What the client cannot put right also goes to the log."""
    refusal = _as_refusal(error)
    # A file's name need not be text that JSON can hold.
    detail = refusal.detail.encode(errors="replace").decode()
    return JSONResponse({"detail": detail}, refusal.status_code, refusal.headers)


def _as_refusal(error: BaseException) -> HTTPException:
    match error:
        # FastAPI takes every failure to store an upload for a malformed one.
        case HTTPException(status_code=400, __cause__=OSError() as cause):
            log.error("an upload cannot be stored: %s. Free some space, or set TMPDIR.", cause)
            return unavailable("The server has no room for the upload in its temporary folder.")
        case HTTPException(status_code=400):
            return HTTPException(400, f"The body is malformed. {_HOW_TO_UPLOAD}")
        case HTTPException():
            return error
        case RequestValidationError():
            first = error.errors()[0]
            is_upload = first["loc"] == ("body", "file")
            detail = _HOW_TO_UPLOAD if is_upload else f"{first['loc'][-1]}: {first['msg']}."
            return HTTPException(422, detail)
        case ModelError():
            log.error("%s", error)
            return HTTPException(422, "The model failed on this recording. See the server's log.")
        case SoundsceneError():
            return HTTPException(422, str(error))
        case ClientDisconnect():
            return HTTPException(400, "The client has left.")
        case asyncio.CancelledError():
            return unavailable("The server is stopping.")
        case _:
            log.error("a request failed: %r. Please report it.", error)
            return HTTPException(422, "This request cannot be handled. See the server's log.")
