"""YAMNet: its graph, its download, and the systems that use it."""

import importlib.util
from dataclasses import replace

import numpy as np
import onnx
import pytest
from scipy.signal import correlate2d
from scipy.special import expit
from support import LABELS, parse_csv, shares, write_table
from yamnet_stand_in import as_tflite, random_weights

import soundscene
from soundscene.audio.windows import Window
from soundscene.data.downloads import weights as downloads
from soundscene.features.yamnet_input import YamnetInput, patch_starts
from soundscene.model.compiled import Compiled
from soundscene.systems.pretrained.yamnet.encoder import class_logits, layer_means
from soundscene.systems.pretrained.yamnet.weights import read_weights
from soundscene.training.quantisation import without_overflow

ONE_PATCH = Window(16_000, 1, 15_600)


def test_the_scores_are_those_of_googles_runtime(real_data):
    weights = read_weights((real_data / "models/yamnet.tflite").read_bytes())
    reference = np.load(real_data / "models/yamnet_reference.npz")
    logits = Compiled.of(lambda audio: class_logits(weights, YamnetInput()(audio)), ONE_PATCH)
    errors = np.abs(
        expit(logits(reference["samples"][:, None] / 32_768)[:, 0]) - reference["scores"]
    )
    assert errors.shape == (10, 521)
    assert errors.max() < 0.1
    assert errors.mean() < 0.001


def test_the_graph_agrees_with_convolutions_in_floating_point():
    weights = read_weights(as_tflite(random_weights()))
    white = np.random.default_rng(0).normal(0, 0.1, (1, 1, 15_600))
    audio = (white * np.linspace(0, 1, 15_600) ** 2).astype(np.float32)
    images = YamnetInput()(audio)[0]
    for layer in random_weights().layers:
        kernels, stride = layer.kernel * layer.kernel_scales[:, None, None, None], layer.stride
        sources = images[:, None] if layer.groups > 1 else [images] * len(kernels)
        sums = np.array([
            sum(correlate2d(a, b, "same") for a, b in zip(source, kernel, strict=True))
            for source, kernel in zip(sources, kernels, strict=True)
        ])  # fmt: skip
        bias = layer.bias * layer.kernel_scales * weights.input.scale  # Only the first has one.
        centres = sums[:, stride - 1 :: stride, stride - 1 :: stride]
        images = np.clip(centres + bias[:, None, None], 0, 6)
    last = Compiled.of(lambda x: layer_means(weights, YamnetInput()(x), [27])[0], ONE_PATCH)
    assert images.std() > 0.3
    np.testing.assert_allclose(last(audio)[0, 0], images.mean(axis=(1, 2)), atol=0.1)


@pytest.mark.parametrize(("seconds", "patches"), [(0.975, 1), (1, 2), (5, 6), (10, 11), (60, 63)])
def test_as_few_patches_as_cover_the_window(seconds, patches):
    samples = round(16_000 * seconds)
    starts = patch_starts(samples)
    assert (len(starts), starts[0]) == (patches, 0)
    assert (np.diff(starts) <= 96).all()
    assert 0 <= samples - (160 * starts[-1] + 15_600) < 160


def test_no_pair_of_products_overflows_sixteen_bits():
    kernel = without_overflow(random_weights().layers[2]).kernel.astype(int)
    assert 255 * np.abs(kernel[:, 0::2] + kernel[:, 1::2]).max() < 2**15


def test_an_ensemble_trains_without_torch_and_ships_what_was_scored(
    small_yamnet, scenes, tmp_path, monkeypatch
):
    find = importlib.util.find_spec
    monkeypatch.setattr(
        "importlib.util.find_spec", lambda n, *a: None if n == "torch" else find(n, *a)
    )
    rows = [[scenes / f"{x}/{x}{n}.wav", x, "test" * (n == 7)] for x in LABELS for n in range(8)]
    data = write_table(tmp_path / "clips.csv", [["file", "label", "split"], *rows])
    model, result = soundscene.train(data, "ensemble"), soundscene.evaluate(data, "ensemble")
    shipped = [shares(model.classify(file)) for file, _, split in rows if split]
    np.testing.assert_allclose(shipped, result.predictions.probabilities, atol=1e-4)
    graph = onnx.load_from_string(model.content)
    onnx.checker.check_model(graph, full_check=True)
    assert [node.op_type for node in graph.graph.node].count("QLinearConv") == 26
    assert [path.name for path in small_yamnet.parent.iterdir()] == ["yamnet.tflite"]


def test_the_real_ensemble_is_small_and_accurate(real_yamnet, real_data, tmp_path):
    rows = parse_csv((real_data / "esc10/clips.csv").read_text())
    listed = [[real_data / "esc10" / row["file"], row["label"], row["fold"]] for row in rows]
    data = write_table(
        tmp_path / "a.csv", [["file", "label"], *(r[:2] for r in listed if r[2] < "3")]
    )
    model = soundscene.train(data, "ensemble")
    tested = [model.classify(file).most_probable == label for file, label, f in listed if f == "5"]
    assert np.mean(tested) >= 0.95
    assert len(model.content) < 10e6


@pytest.fixture
def served(file_server, small_yamnet, monkeypatch):
    """The weights are on a local server, and not yet in their folder."""
    server = file_server
    server.content, url = small_yamnet.read_bytes(), f"http://127.0.0.1:{server.server_port}"
    small_yamnet.unlink()
    monkeypatch.setattr(downloads, "YAMNET", replace(downloads.YAMNET, url=f"{url}/first"))
    monkeypatch.setattr(downloads, "YAMNET_MIRRORS", (f"{url}/second",))
    return server


@pytest.mark.parametrize("moods", [[], [404], ["corrupts"], ["drops"]], ids=str)
def test_the_weights_are_fetched_once_and_checked(cli, served, small_yamnet, moods):
    served.moods = list(moods)
    assert cli("download", "yamnet").status == 0
    assert small_yamnet.read_bytes() == served.content
    assert (cli("download", "yamnet").status, len(served.ranges)) == (0, len(moods) + 1)


def test_offline_the_error_gives_the_address_the_folder_and_the_ways_on(
    cli, served, small_yamnet, scenes
):
    served.moods = [503] * 9
    finished = cli("train", scenes, "-o", "m.onnx", "--system", "ensemble")
    last = finished.err.splitlines()[-1]
    assert finished.status == 1
    assert all(word in last for word in ("/first", str(small_yamnet), "texture", "whisper"))
    assert sum(served.waits) < 5


def test_another_file_under_its_name_is_neither_used_nor_replaced(cli, small_yamnet):
    small_yamnet.write_bytes(b"another version")
    assert "is damaged, or is another version" in cli("download", "yamnet").err
    assert small_yamnet.read_bytes() == b"another version"
