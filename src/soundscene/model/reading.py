"""From a path to a model."""

from pathlib import Path

from soundscene.errors import ModelError
from soundscene.model.classifier import Model
from soundscene.parallel.runtime import RuntimeOptions

MOST_MODEL_BYTES = (1 << 31) - 1


def read_model(file: Path, runtime: RuntimeOptions = RuntimeOptions()) -> Model:
    try:
        if file.stat().st_size > MOST_MODEL_BYTES:
            raise ModelError(f'"{file}" is over 2 GiB, so it is not a model file. Check the path.')
        content = file.read_bytes()
    except OSError as error:
        raise ModelError(
            f'the model "{file}" cannot be read: {error.strerror}. '
            'Check the path, or make one with "soundscene train".'
        ) from error
    return Model(content, name=str(file), runtime=runtime)
