"""Bring an index up to date with some files: pass over the known, follow the moved, add the new."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from soundscene.audio.decode import open_decoder, warn_of_damage
from soundscene.audio.levels import Meter
from soundscene.audio.recording import Recording
from soundscene.audio.windows import batched, converted, slide
from soundscene.index.entries import Entry, fingerprint
from soundscene.index.space import Space
from soundscene.index.store import Index
from soundscene.index.writer import Encoded, add_recordings, move_recordings
from soundscene.model.archive import followed
from soundscene.parallel.files import map_files
from soundscene.parallel.jobs import Failure, FileJob, NamedFile
from soundscene.parallel.runtime import RuntimeOptions
from soundscene.parallel.threads import map_threads
from soundscene.progress import log

# Each saving waits for the disk, so recordings that finish close together are saved together.
SAVE_SECONDS = 1.0


@dataclass
class Update:
    """How many files were in each case. `problems` name those that could not be read."""

    added: int = 0
    changed: int = 0
    moved: int = 0
    known: int = 0
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _IndexJob(FileJob[NamedFile, Encoded]):
    few_files = 48
    splits_files = True

    space: Space
    runtime: RuntimeOptions = RuntimeOptions()

    def on(self, runtime: RuntimeOptions) -> "_IndexJob":
        return replace(self, runtime=runtime)

    def __call__(self, file: NamedFile) -> Encoded:
        window = self.space.window
        with (
            open_decoder(file.path, name=file.name) as decoder,
            followed(decoder, self.runtime) as source,
        ):
            status, mark = file.path.stat(), fingerprint(file.path)
            recording, meter = Recording.of(file.path, decoder), Meter(source)
            blocks = converted(meter, window.sample_rate, window.channels)
            placed = slide(blocks, window, window.samples // 2, ignored_tail=0)
            parts = list(
                map_threads(
                    lambda batch: (int(batch[0][-1]), self.space.encode(batch[1])),
                    batched(placed, window.batch_size),
                    workers=self.runtime.cores,
                )
            )
        vectors, began = np.concatenate([own for _, own in parts]), recording.clock.start
        entry = Entry(
            key=f"r{mark}",
            file=str(file.path),
            fingerprint=mark,
            size=status.st_size,
            modified=status.st_mtime_ns,
            identity=recording.identity,
            recorder=recording.recorder,
            start_time=began.isoformat() if began else None,
            is_triggered=recording.clock.is_triggered,
            sample_rate=meter.sample_rate,
            samples=meter.samples,
            windows=len(vectors),
            last_start=parts[-1][0],
        )
        scales = self.space.inverse_lengths(vectors)
        return Encoded(entry, vectors, scales, np.asarray(meter.energies), tuple(decoder.damage))


def update_index(index: Index, files: Sequence[NamedFile], runtime: RuntimeOptions) -> Update:
    update, keys = Update(), {entry.key for entry in index.entries}
    pending = _after_moves(index, files, update)
    finished: list[Encoded] = []
    saved = time.monotonic()
    try:
        for at, result in map_files(_IndexJob(index.space), pending, runtime, "Indexing"):
            if isinstance(result, Failure):
                log.error("%s", result.reason)
                update.problems.append(result.reason)
                continue
            warn_of_damage(pending[at].name, result.damage)
            old = index.by_file.get(result.entry.file)
            if old and _is_same_recording(old, result.entry):
                result = replace(result, entry=replace(result.entry, key=old.key))
                update.changed += 1
            else:
                # The key of a recording that has changed since is no longer free.
                while result.entry.key in keys:
                    result = replace(
                        result, entry=replace(result.entry, key=f"{result.entry.key}x")
                    )
                update.added += 1
            keys.add(result.entry.key)
            finished.append(result)
            if time.monotonic() - saved >= SAVE_SECONDS:
                batch, finished = finished, []
                add_recordings(index.project, batch)
                saved = time.monotonic()
    finally:
        if finished:
            add_recordings(index.project, finished)
    return update


def _after_moves(index: Index, files: Sequence[NamedFile], update: Update) -> list[NamedFile]:
    """The files that have to be decoded. A copy of a known one counts once."""
    by_fingerprint = {entry.fingerprint: entry for entry in index.entries}
    pending, moves, seen = [], [], set()
    for file in files:
        try:
            there = index.by_file.get(str(file.path))
            if there and there.path == file.path and there.is_unchanged():
                update.known += 1
                continue
            mark, modified = fingerprint(file.path), file.path.stat().st_mtime_ns
        except OSError:  # Decoding it will name the cause.
            pending.append(file)
            continue
        same = by_fingerprint.get(mark)
        # An edit in place may leave the fingerprint as it was. Only its time tells.
        is_edited = same is not None and same.path == file.path and not same.is_unchanged()
        if mark in seen or (same and not is_edited and same.is_at_hand()):
            update.known += 1
        elif same and not is_edited:
            moves.append((same, replace(same, file=str(file.path), modified=modified)))
        else:
            pending.append(file)
        seen.add(mark)
    if moves:
        move_recordings(index.project, moves)
    update.moved = len(moves)
    return pending


def _is_same_recording(old: Entry, new: Entry) -> bool:
    """A file that changed has its recorder and its time. If not, it is from another card."""
    return (old.file, old.recorder, old.start_time) == (new.file, new.recorder, new.start_time)
