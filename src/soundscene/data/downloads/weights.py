"""Pretrained weights, which are fetched once into the folder SOUNDSCENE_MODELS."""

import os
from dataclasses import replace
from pathlib import Path

from soundscene.data.downloads.catalogue import Archive
from soundscene.data.downloads.fetch import fetch, is_intact
from soundscene.errors import ModelError, OutputError, SoundsceneError
from soundscene.files import cache_root, make_folder
from soundscene.progress import log, task

YAMNET = Archive(
    "yamnet.tflite",
    "https://storage.googleapis.com/download.tensorflow.org/models/tflite/task_library/"
    "audio_classification/android/lite-model_yamnet_classification_tflite_1.tflite",
    4_126_810,
    "sha256:10c95ea3eb9a7bb4cb8bddf6feb023250381008177ac162ce169694d05c317de",
)
# The same file, in one of Google's repositories.
YAMNET_MIRRORS = (
    "https://raw.githubusercontent.com/tensorflow/tflite-support/"
    "dd3362ea685bb7ab1f7268c81ec567d3b720ae57/tensorflow_lite_support/cc/test/testdata/task/audio/"
    "yamnet_audio_classifier_with_metadata.tflite",
)
# Someone who is offline should hear so in seconds.
TRIES = 2


def models_folder() -> Path:
    return Path(os.environ.get("SOUNDSCENE_MODELS") or cache_root() / "models")


def yamnet_file() -> Path:
    """If the file is there with its checksum, nothing is fetched and nothing is written."""
    path = models_folder() / YAMNET.file
    if not path.exists():
        _fetch_yamnet(path)
    elif not (path.is_file() and is_intact(YAMNET, path)):
        raise ModelError(
            f'"{path}" is damaged, or is another version of YAMNet. '
            "Delete or move it, and the right one will be fetched."
        )
    return path


def _fetch_yamnet(path: Path) -> None:
    make_folder(path.parent)
    log.info('Fetching YAMNet (4 MB, by Google, under the Apache licence) into "%s".', path.parent)
    with task("Downloading YAMNet", YAMNET.bytes) as progress:
        for url in (YAMNET.url, *YAMNET_MIRRORS):
            try:
                archive = replace(YAMNET, url=url)
                fetch(archive, path, lambda size: progress.advance(size - progress.done), TRIES)
            except OutputError:
                raise
            except SoundsceneError as error:
                cause = error.__cause__ or "it failed its checksum"
            else:
                return
    raise SoundsceneError(
        f"YAMNet cannot be fetched: {cause}. Download {YAMNET.url} on another machine, and save it "
        f'as "{path}". Or use --system texture, which needs no download, or a Whisper that you '
        "have: --set encoder=openai/whisper-base"
    )
