"""The product's side of speed.py, and the one peer that shares its environment."""

from pathlib import Path

import numpy as np
from timing import best_of, each_file, main, once

import soundscene
from soundscene.parallel.state import keep_freed_memory


def stereo(rate):
    return np.random.default_rng(0).standard_normal((2, 10 * rate), np.float32)


def cqt():
    audio, views = stereo(44_100), ("left", "right", "mid")
    return best_of(lambda: soundscene.features.cqt(audio, 44_100, views=views), 20)


def mel():
    audio, views = stereo(48_000), ("left", "right", "mid", "side")
    return best_of(lambda: soundscene.features.mel(audio, 48_000, views=views), 20)


def one_epoch(name, data, device="cpu", **settings):
    """A function that trains the mid network for an epoch, from stored features, and its items."""
    from soundscene.data.corpus.reading import read_usable
    from soundscene.data.readers.layouts import read_dataset
    from soundscene.systems import configure
    from soundscene.training.neural.loop import TrainingJob
    from soundscene.training.neural.spectra import Items, Standardiser
    from soundscene.training.preparation import prepare
    from soundscene.training.system import Run

    (system,) = configure([name], {"views": "mid", "epochs": 1, **settings})
    examples = prepare(system, read_usable(read_dataset(data)), Run()).examples
    items = Items(examples, "mid", Standardiser.fit(examples, "mid"))
    job = TrainingJob(name=name, key="", seed=0, device=device, precision="auto", checkpoints=None)
    return lambda: system.train_network(items, None, job), len(examples)


def xu_training(data):
    train, clips = one_epoch("xu2017", data)
    return best_of(train, 3) / (104 * clips)


def hao_training(data):
    train, clips = one_epoch("hao2018", data, batch_size=2)
    return best_of(train, 1) / clips


def hao_on_gpu(data):
    train, clips = one_epoch("hao2018", data, "cuda", epochs=3)
    return best_of(train, 2) / (3 * clips)


def hao_inference(data):
    model, audio = soundscene.train(data, "hao2018", views="mid", epochs=1), stereo(48_000)
    return best_of(lambda: model.classify(audio, 48_000), 3)


def whisper(folder):
    import torch
    import transformers

    extractor = transformers.WhisperFeatureExtractor.from_pretrained("openai/whisper-base")
    encoder = transformers.WhisperModel.from_pretrained("openai/whisper-base").encoder
    from common import at_rate

    def embed(path):
        inputs = extractor(at_rate(path, 16_000)[0], sampling_rate=16_000, return_tensors="pt")
        with torch.inference_mode():
            encoder(**inputs)

    paths = sorted(Path(folder).iterdir())[:4]
    return best_of(lambda: [embed(path) for path in paths], 1) / len(paths)


def classify(folder, model, count=100):
    return each_file(soundscene.load(model).classify, folder, count)


def call(method, model, path):
    work = getattr(soundscene.load(model), method)
    return best_of(lambda: work(path), 20 if Path(path).stat().st_size < 1 << 20 else 1)


def decode(folder):
    return each_file(soundscene.read_audio, folder, 20)


def stream(path):
    from soundscene.audio.decode import open_decoder

    with open_decoder(Path(path)) as decoder:
        return once(lambda: sum(1 for _ in decoder.blocks()))


def load(model):
    return best_of(lambda: soundscene.load(model), 1)


def transform(name, seconds):
    audio = np.random.default_rng(0).standard_normal((2, int(seconds) * 44_100), np.float32)
    function = getattr(soundscene.features, name)
    function(audio[:, :44_100], 44_100)
    return min(once(lambda: function(audio, 44_100)) for _ in range(2))


def duplicates(count):
    """Each clip's fingerprint is noise, and a fifth of them are noisy copies."""
    from soundscene.data.corpus.duplicates import similar_pairs

    count, random = int(count), np.random.default_rng(0)
    prints = random.integers(-100, 100, (count, 1444), np.int8)
    prints[: count // 5] = prints[-(count // 5) :] + random.integers(-20, 20, 1444, np.int8)
    return once(lambda: list(similar_pairs(list(prints), np.full(count, 10.0))))


keep_freed_memory()
main(globals())
