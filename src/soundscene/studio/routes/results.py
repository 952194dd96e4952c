"""The trained model's shares, corrected by the checks, and the files to take away."""

import io
from typing import Any, Literal

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import FileResponse

from soundscene.choices import By
from soundscene.outputs.text.surveys import write_survey
from soundscene.project.surveying import summary
from soundscene.studio.worker import stamp
from soundscene.studio.workspace import Workspace, as_text
from soundscene.survey.checks import LEAST_CHECKS
from soundscene.survey.summary import Survey


def add_routes(api: APIRouter, workspace: Workspace) -> None:
    @api.get("/results")
    def results() -> dict[str, Any] | None:
        """Null until the job `results` has made them."""
        if not (made := _made(workspace)):
            return None
        teacher, by_recorder = workspace.teacher, _survey(workspace, "recorder")
        has_times = any(by_recorder.hours.values())
        return {
            "answers": made["answers"],
            "is_current": made["stamp"] == stamp(teacher.index.revision, teacher.answers.digest),
            "labels": by_recorder.labels,
            "colours": workspace.colours(by_recorder.labels),
            "least_checks": LEAST_CHECKS,
            "passed_over": teacher.checks.passed_over(teacher.answers),
            "recorders": _rows(by_recorder),
            "hours": _rows(_survey(workspace, "hour-of-day")) if has_times else [],
        }

    @api.get("/results/summary.csv", response_class=Response)
    def summary_file(by: By = "hour") -> Response:
        text = io.StringIO()
        write_survey(text, "csv", _survey(workspace, by))
        return Response(as_text(text.getvalue()), media_type="text/csv")

    @api.get("/results/{name}", response_class=Response)
    def made_file(name: Literal["model.onnx", "timeline.csv"]) -> Response:
        _require(workspace)
        return FileResponse(workspace.notes.folder / name, filename=name)


def _made(workspace: Workspace) -> Any:
    notes = workspace.notes
    return notes.read("results") if notes.model.exists() and notes.timeline.exists() else None


def _require(workspace: Workspace) -> None:
    if not _made(workspace):
        raise HTTPException(404, "There are no results yet. Make them first.")


def _survey(workspace: Workspace, by: By) -> Survey:
    _require(workspace)
    timeline, answers = workspace.notes.timeline, workspace.teacher.answers
    checks = [(each.place.key, each.labels) for each in answers.all if each.is_check]
    key = timeline.stat().st_mtime_ns, _made(workspace), checks
    checked = workspace.folder if checks else None
    return workspace.latest.get(by, key, lambda: summary(timeline, by, checked=checked))


def _rows(survey: Survey) -> list[dict[str, Any]]:
    """`shares` follow the labels. Each is a share, and its low and high end or null."""
    ends = ("share", "low", "high")
    return [
        {
            "recorder": as_text(row["recorder"]),
            "hour": row.get("hour_of_day"),
            "seconds": row["seconds"],
            "checks": row.get("checks", 0),
            "shares": [[row.get(f"{end}_{label}") for end in ends] for label in survey.labels],
        }
        for row in survey.records()
    ]
