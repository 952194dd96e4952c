"""Offer excerpts, take answers, and tell how well they are learnt."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, File, HTTPException, UploadFile

from soundscene.data.corpus.reading import MOST_LABELS
from soundscene.data.tagging import NONE
from soundscene.errors import DataError, OutputError, SoundsceneError, UsageError
from soundscene.files import cache_folder, writing
from soundscene.project.teaching import answers as answering
from soundscene.project.teaching.answers import NO_LABELS, Answer, checked_label
from soundscene.project.teaching.guesses import Guess, from_guesses
from soundscene.project.teaching.quality import qualities
from soundscene.project.teaching.suggestions import Group
from soundscene.studio import schemas
from soundscene.studio.workspace import Workspace, about

HITS_OF_A_CLIP = 320


def add_routes(api: APIRouter, workspace: Workspace) -> None:
    @api.post("/excerpts")
    def excerpts(wish: schemas.Wish) -> list[dict[str, Any]]:
        """The next page to label, in groups."""
        return _shown(workspace, _wished_for(workspace, wish), are_checks=wish.source == "checks")

    @api.post("/clip")
    def clip(file: Annotated[UploadFile, File()]) -> list[dict[str, Any]]:
        """The excerpts that are most like an uploaded clip."""
        with writing(root := cache_folder("clips")), tempfile.TemporaryDirectory(dir=root) as own:
            with (path := Path(own, "clip")).open("wb") as copy:
                shutil.copyfileobj(file.file, copy)
            try:
                groups = workspace.teacher.search([path], count=HITS_OF_A_CLIP)
            except SoundsceneError as error:
                raise UsageError(str(error).replace(str(path), file.filename or "")) from error
        return _shown(workspace, groups, are_checks=False)

    @api.post("/answers")
    def answer(body: schemas.NewAnswers) -> dict[str, int | None]:
        """They are on the disk when this replies. `revision` undoes them."""
        _check_project(workspace, body)
        try:
            known, are_tags = {*workspace.labels(), *NO_LABELS}, workspace.teacher.answers.are_tags
            given = [
                Answer(workspace.place(each), _checked(each.labels, known, are_tags), each.is_check)
                for each in body.answers
            ]
            return {"revision": answering.give_answers(workspace.teacher.index, given)}
        except (DataError, OutputError) as error:
            # The fault is the file's and not the answers', so the page keeps them and tries again.
            raise HTTPException(409, str(error)) from error

    @api.post("/renaming")
    def rename(body: schemas.Renaming) -> dict[str, int | None]:
        _check_project(workspace, body)
        teacher, labels = workspace.teacher, workspace.labels()
        if body.old not in labels:
            raise HTTPException(404, "There is no such label. Another tab may have renamed it.")
        new = body.new if body.new is None or body.new in labels else _new_label(body.new)
        are_tags = teacher.answers.are_tags
        revision = answering.rename_label(teacher.index, body.old, new, are_tags=are_tags)
        if new is None or (new in labels and new != body.old):
            labels.remove(body.old)
        workspace.notes.write("labels", [new if each == body.old else each for each in labels])
        return {"revision": revision}

    @api.post("/undoing")
    def undo(body: schemas.Undoing) -> dict[str, bool]:
        _check_project(workspace, body)
        return {"is_undone": answering.undo(workspace.teacher.index, body.revision)}

    @api.post("/setup", status_code=204)
    def set_up(body: schemas.Setup) -> None:
        """Choose scenes or tags, or name labels before they have answers."""
        _check_project(workspace, body)
        if body.task:
            answering.choose_task(workspace.teacher.index, tags=body.task == "tags")
        if body.labels is not None:
            known = set(workspace.labels())
            named = (label if label in known else _new_label(label) for label in body.labels)
            workspace.notes.write("labels", list(dict.fromkeys(named)))

    @api.get("/learning")
    def learning() -> dict[str, Any] | None:
        """The draft, fitted to the answers as they are now. Null while there are too few."""
        if (draft := workspace.teacher.draft) is None:
            return None
        return {
            "answers": len(draft.answers),
            "held_out": len(draft.held_out),
            "groups": draft.corpus.grouping.description,
            "labels": list(map(asdict, qualities(draft))),
        }


def _wished_for(workspace: Workspace, wish: schemas.Wish) -> list[Group]:
    teacher, seen = workspace.teacher, workspace.places(wish.seen)
    match wish.source:
        case "suggested":
            return teacher.suggest(seen)
        case "clusters":
            return teacher.from_clusters(seen, wish.cluster)
        case "more" if wish.label:
            return teacher.more_of(wish.label, seen)
        case "review":
            return teacher.review(wish.label, seen)
        case "search" if wish.like:
            return teacher.search([workspace.place(wish.like)], seen)
        case "guesses":
            guesses = [Guess(**record) for record in workspace.notes.read("guesses") or ()]
            answers = teacher.answers
            asked = {place.key for place in (*seen, *(each.place for each in answers.all))}
            return from_guesses(teacher.index, guesses, asked, are_tags=answers.are_tags)
        case "checks":
            return teacher.next_checks(seen)
    raise HTTPException(422, "The source more needs a label, and search needs a like.")


def _shown(
    workspace: Workspace, groups: Sequence[Group], *, are_checks: bool
) -> list[dict[str, Any]]:
    answers = workspace.teacher.answers.all
    given = {each.place.key: each.labels for each in answers if each.is_check == are_checks}
    return [
        {
            "title": group.title,
            "excerpts": [
                about(each.place.entry)
                | {"start": each.place.start, "end": each.place.end, "is_check": are_checks}
                | {"guess": each.guess, "labels": given.get(each.place.key, ())}
                for each in group.excerpts
            ],
        }
        for group in groups
    ]


def _check_project(workspace: Workspace, body: schemas.Edit) -> None:
    if body.project != workspace.id:
        raise HTTPException(409, "The studio now has another project open. Reload the page.")


def _new_label(text: str) -> str:
    if (label := checked_label(text)) in NO_LABELS:
        raise UsageError(f'"{label}" is an answer of its own. Choose another name.')
    return label


def _checked(given: Sequence[str], known: set[str], are_tags: bool) -> tuple[str, ...]:
    """`known` gains the labels that are new."""
    labels = tuple(label if label in known else checked_label(label) for label in given)
    known.update(labels)
    if len(known) > MOST_LABELS + len(NO_LABELS):
        raise UsageError(f"a project has {MOST_LABELS:,} labels at most. Merge some.")
    if not are_tags and (len(labels) > 1 or NONE in labels):
        raise UsageError("a scene has one label. Switch to tags for sounds that overlap.")
    if len(labels) > 1:
        labels = tuple(label for label in labels if label not in NO_LABELS) or (NONE,)
    return labels
