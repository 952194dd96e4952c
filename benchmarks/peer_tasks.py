"""The peers' side of speed.py. It runs in their own environment."""

import contextlib
import io
from functools import partial
from pathlib import Path

import numpy as np
from timing import best_of, each_file, main, once


def views(rate):
    left, right = np.random.default_rng(0).standard_normal((2, 10 * rate), np.float32)
    return lambda: np.stack([left, right, (left + right) / 2, (left - right) / 2])


def cqt():
    import librosa

    # librosa refuses the 188th bin, whose filter reaches past half the rate.
    options = {"hop_length": 4096, "fmin": 97.999, "n_bins": 187, "bins_per_octave": 24}
    signals = views(44_100)
    return best_of(lambda: np.abs(librosa.cqt(signals()[:3], sr=44_100, **options)), 20)


def mel():
    import librosa

    options = {"n_fft": 2048, "hop_length": 1024, "n_mels": 216, "fmax": 22_000}
    transform, signals = partial(librosa.feature.melspectrogram, **options), views(48_000)
    return best_of(lambda: transform(y=signals(), sr=48_000, window="hamming"), 20)


def xu_training():
    import keras

    stacks = np.random.default_rng(0).standard_normal((25_600, 940), np.float32)
    inputs = keras.Input((940,))
    code = keras.layers.Dense(256, "relu")(inputs)
    outputs = [keras.layers.Dense(940)(code), keras.layers.Dense(15, "softmax")(code)]
    model = keras.Model(inputs, outputs)
    model.compile("adam", ["mse", "sparse_categorical_crossentropy"], loss_weights=[0.9, 1])
    targets = [stacks, np.arange(len(stacks)) % 15]
    return best_of(lambda: model.fit(stacks, targets, batch_size=256, verbose=0), 3) / len(stacks)


def hao_network():
    import keras
    from keras import layers

    options = {"padding": "same", "kernel_initializer": "he_uniform"}
    options["kernel_regularizer"] = keras.regularizers.L1L2(3e-4, 1e-4)
    stack = [
        keras.Input((4, 117, 216, 1)),
        layers.Bidirectional(layers.ConvLSTM2D(64, 5, **options)),
    ]
    stack += [layers.BatchNormalization(), layers.ELU()]
    for step in (64, (2, 3), 128, 128, (2, 2), 512, 512, 128, 10):
        if isinstance(step, tuple):
            stack.append(layers.MaxPooling2D(step))
        else:
            stack += [layers.Conv2D(step, 3, **options), layers.BatchNormalization(), layers.ELU()]
    stack += [layers.GlobalAveragePooling2D(), layers.Dense(10), layers.BatchNormalization()]
    model = keras.Sequential([*stack, layers.Softmax()])
    assert model.count_params() == 4_685_960
    model.compile("adam", "sparse_categorical_crossentropy")
    return model, np.random.default_rng(0).standard_normal((2, 4, 117, 216, 1), np.float32)


def hao_training():
    model, clips = hao_network()
    return best_of(lambda: model.train_on_batch(clips, np.arange(2)), 1) / 2


def hao_inference():
    model, clips = hao_network()
    return best_of(lambda: model.predict_on_batch(clips[:1]), 3)


def baseline_cnn():
    """From 48 kHz samples to the DCASE 2018 baseline's answer. Its weights do not affect time."""
    import librosa
    import torch
    from torch import nn

    network = nn.Sequential(
        *(nn.Conv2d(1, 32, 7, padding=3), nn.BatchNorm2d(32), nn.ReLU(), nn.MaxPool2d(5)),
        *(nn.Conv2d(32, 64, 7, padding=3), nn.BatchNorm2d(64), nn.ReLU()),
        *(nn.AdaptiveMaxPool2d((2, 1)), nn.Flatten(), nn.Linear(128, 100), nn.ReLU()),
        nn.Linear(100, 10),
    ).eval()
    options = {"sr": 48_000, "n_fft": 2048, "win_length": 1920, "hop_length": 960, "n_mels": 40}

    def label(samples):
        bands = np.log(librosa.feature.melspectrogram(y=samples, **options) + 1e-10)
        with torch.inference_mode():
            return network(torch.from_numpy(bands)[None, None]).argmax().item()

    return label


def librosa_files(folder):
    import librosa

    label = baseline_cnn()
    return each_file(lambda path: label(librosa.load(path, sr=48_000)[0]), folder)


def litert_files(folder, weights):
    """YAMNet in Google's runtime, on adjacent patches, with soundfile and soxr."""
    import soundfile
    import soxr
    from ai_edge_litert.interpreter import Interpreter

    yamnet = Interpreter(weights, num_threads=1)
    yamnet.allocate_tensors()
    (given,), (scores,) = yamnet.get_input_details(), yamnet.get_output_details()
    size = int(given["shape"][0])

    def label(path):
        samples = soxr.resample(*soundfile.read(path, dtype="float32"), 16_000)
        for start in range(0, len(samples) - size + 1, size):
            yamnet.set_tensor(given["index"], samples[start : start + size])
            yamnet.invoke()
            yamnet.get_tensor(scores["index"])

    return each_file(label, folder)


def librosa_script(path):
    import librosa

    return baseline_cnn()(librosa.load(path, sr=48_000)[0])


def librosa_stream(path, window, hop):
    import librosa

    label, sizes = baseline_cnn(), [round(48_000 * float(each)) for each in (window, hop)]
    label(np.zeros(sizes[0], np.float32))
    blocks = librosa.stream(
        path, block_length=1, frame_length=sizes[0], hop_length=sizes[1], fill_value=0
    )
    return once(lambda: [label(block) for block in blocks])


def pyaudioanalysis_training(folder, model):
    from pyAudioAnalysis import audioTrainTest

    folders = sorted(str(path) for path in Path(folder).iterdir())
    train = partial(
        audioTrainTest.extract_features_and_train, folders, 1, 1, 0.05, 0.05, "svm", model
    )
    with contextlib.redirect_stdout(io.StringIO()):
        return once(train)


def pyaudioanalysis_files(folder, model):
    from pyAudioAnalysis.audioTrainTest import file_classification

    paths = sorted(Path(folder).iterdir())[:20]
    return once(lambda: [file_classification(str(p), model, "svm") for p in paths]) / len(paths)


main(globals())
