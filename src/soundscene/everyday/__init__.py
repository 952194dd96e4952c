"""Ready-made tags from YAMNet's own classes. The model is built once, and kept in the cache."""

from contextlib import suppress

from soundscene.choices import EVERYDAY
from soundscene.errors import ModelError, OutputError
from soundscene.everyday.tags import TAGS, THRESHOLDS, WINDOW
from soundscene.files import cache_root, digest, make_folder, replacing
from soundscene.model.classifier import Model
from soundscene.parallel.runtime import RuntimeOptions
from soundscene.version import __version__

UNCALIBRATED = (
    "The scores of everyday are not calibrated for your place. Listen to some of what it finds."
)


def everyday(runtime: RuntimeOptions = RuntimeOptions()) -> Model:
    key = digest(__version__, TAGS, THRESHOLDS, WINDOW)
    path = cache_root() / "ready-made" / f"{EVERYDAY}-{key}.onnx"
    with suppress(OSError, ModelError):
        return Model(path.read_bytes(), name=EVERYDAY, runtime=runtime)
    from soundscene.data.downloads.weights import yamnet_file
    from soundscene.everyday.graph import build_everyday

    content = build_everyday(yamnet_file().read_bytes())
    # Without a cache it only starts more slowly.
    with suppress(OutputError):
        make_folder(path.parent)
        with replacing(path) as draft:
            draft.write_bytes(content)
    return Model(content, name=EVERYDAY, runtime=runtime)
