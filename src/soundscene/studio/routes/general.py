"""The state that the page asks for every second, the jobs, and the token."""

from collections import defaultdict
from typing import Any

from fastapi import APIRouter

from soundscene.data.downloads.weights import YAMNET, models_folder
from soundscene.errors import SoundsceneError
from soundscene.files import digest
from soundscene.index.store import Index
from soundscene.outputs.plots.palette import colours
from soundscene.project.info import extent
from soundscene.server.guard import Access
from soundscene.studio.schemas import JobKind
from soundscene.studio.workspace import Workspace, as_text


def add_routes(api: APIRouter, workspace: Workspace, access: Access) -> None:
    @api.get("/token")
    async def token() -> dict[str, str | None]:
        """The page trades its ticket for this."""
        return {"token": access.token}

    @api.get("/state")
    def state() -> dict[str, Any]:
        """`problem` says why the archive or the answers cannot be read, if they cannot."""
        found = {
            "project": workspace.id,
            "name": as_text(workspace.folder.name),
            # Read first, so that the rest is no older than a job that is said to be done.
            "jobs": {kind: job.state for kind, job in list(workspace.jobs.items())},
            "has_yamnet": (models_folder() / YAMNET.file).exists(),
            "has_guesses": (workspace.notes.folder / "guesses.json").exists(),
        }
        try:
            if workspace.has_index:
                index = workspace.teacher.index
                archive = workspace.latest.get("archive", index.revision, lambda: _archive(index))
                found["archive"] = archive
                found |= _answers(workspace)
        except SoundsceneError as error:
            found["problem"] = as_text(str(error))
        return found

    @api.post("/jobs/{kind}", status_code=204)
    def start(kind: JobKind) -> None:
        """Index new recordings, listen with everyday, which fetches YAMNet, or make the results."""
        workspace.start(kind)

    @api.delete("/jobs/{kind}", status_code=204)
    def cancel(kind: JobKind) -> None:
        if job := workspace.jobs.get(kind):
            job.cancel()


def _archive(index: Index) -> dict[str, Any]:
    by_recorder = defaultdict(list)
    for entry in index.entries:
        by_recorder[as_text(entry.recorder)].append(entry)
    recorders = [{"name": name, **extent(by_recorder[name])} for name in sorted(by_recorder)]
    return {"version": index.revision, **extent(index.entries), "recorders": recorders}


def _answers(workspace: Workspace) -> dict[str, Any]:
    answers, labels = workspace.teacher.answers, workspace.labels()
    checks = [(each.place.key, each.labels) for each in answers.all if each.is_check]
    return {
        "task": "tags" if answers.are_tags else "scenes",
        "labels": [{"name": label, "answers": answers.counts[label]} for label in labels],
        "colours": colours(labels),
        "answers": len(answers.training),
        "checks": len(checks),
        "version": digest(answers.digest, checks, labels),
    }
