"""A user's own network as the encoder, tried on generated graphs."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import LABELS, RATE, noise, scene

import soundscene
from soundscene import SoundsceneError
from soundscene.audio.windows import Window
from soundscene.systems.pretrained.onnx_file import build, load

BANDS = 24


def filterbank(path, shape, *, rate=None, opset=17, over_time=False, outputs=("embedding",)):
    """The log energy in some bands, as `[batch, bands]` or `[batch, frames, bands]`."""
    turns = np.geomspace(0.005, 0.45, BANDS)[:, None] * np.arange(128)
    constants = {
        "filters": np.float32(np.hanning(128) * np.cos(2 * np.pi * turns))[:, None],
        "as_channel": np.array([1 if len(shape) == 1 else 0, 1, -1]),
        "floor": np.float32(1e-4),
    }
    nodes = [
        helper.make_node("Reshape", ["audio", "as_channel"], ["channel"]),
        helper.make_node("Conv", ["channel", "filters"], ["bands"], strides=[64]),
        helper.make_node("Abs", ["bands"], ["levels"]),
        helper.make_node("Add", ["levels", "floor"], ["raised"]),
        helper.make_node("Log", ["raised"], ["logs"]),
        helper.make_node("Transpose", ["logs"], [outputs[0]], perm=[0, 2, 1])
        if over_time
        else helper.make_node("ReduceMean", ["logs"], [outputs[0]], axes=[2], keepdims=0),
        *(helper.make_node("Neg", [outputs[0]], [name]) for name in outputs[1:]),
    ]
    graph = helper.make_graph(
        nodes,
        "filterbank",
        [helper.make_tensor_value_info("audio", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8)
    helper.set_model_props(model, {"sample_rate": str(rate)} if rate else {})
    onnx.save(model, path)
    return str(path)


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        (["batch", "samples"], {}),
        (["batch", 1, 8000], {"over_time": True, "opset": 13}),
        ([1, 8000], {"outputs": ("embedding", "species")}),
        (["samples"], {}),
    ],
    ids=str,
)
def test_the_vector_is_the_networks_own_averaged_over_the_window(tmp_path, shape, options):
    path, audio = filterbank(tmp_path / "net.onnx", shape, **options), noise(1, 16_000, channels=3)
    audio -= audio.mean(axis=1, keepdims=True)
    audio *= 0.1 / audio.std(axis=1, keepdims=True)
    length = 8000 if shape[-1] == 8000 else 16_000
    plain, leading = onnxruntime.InferenceSession(path), (1,) * (len(shape) - 1)
    expected = [
        plain.run(["embedding"], {"audio": piece.reshape(*leading, -1)})[0].reshape(-1, BANDS)
        for piece in audio.reshape(-1, length)
    ]
    vectors = build(load(path, ""), Window(16_000, 1, 16_000))(audio[:, None])
    np.testing.assert_allclose(vectors, np.reshape(expected, (3, -1, BANDS)).mean(1), atol=0.01)


@pytest.mark.parametrize("system", ["pretrained", "ensemble"])
@pytest.mark.parametrize("batch", ["batch", 1])
def test_its_rate_and_window_are_read_and_it_ships_inside(scenes, tmp_path, system, batch):
    path = filterbank(tmp_path / "net.onnx", [batch, 64_000], rate=32_000)
    soundscene.train(scenes, system, encoder=path, altered_copies=0).save(tmp_path / "m.onnx")
    (tmp_path / "net.onnx").unlink()
    model = soundscene.load(tmp_path / "m.onnx")
    assert (model.sample_rate, model.window.seconds) == (32_000, 2)
    heard = [model.classify(scene(label, 1, seconds=2), RATE) for label in LABELS]
    assert tuple(each.most_probable for each in heard) == LABELS
    assert str(tmp_path).encode() not in model.content


@pytest.mark.parametrize(
    ("shape", "options", "settings", "cause"),
    [
        (["batch", "samples"], {}, {}, "does not state its sample rate"),
        (["batch", "samples"], {"rate": 32_000}, {"sample_rate": 16_000}, "takes 32000 Hz"),
        ([1, 48_000], {"rate": 16_000}, {"window": 1}, "hears 3 s"),
        ([1, 8000], {"rate": 16_000, "outputs": ("a", "b")}, {}, "encoder_output=NAME"),
        (["batch", 96, 64], {"rate": 16_000}, {}, "one mono waveform"),
    ],
)
def test_a_network_that_does_not_fit_says_why(scenes, tmp_path, shape, options, settings, cause):
    path = filterbank(tmp_path / "net.onnx", shape, **options)
    with pytest.raises(SoundsceneError, match=cause):
        soundscene.train(scenes, "pretrained", encoder=path, **settings)


def test_a_file_that_is_no_network_is_named(scenes, tmp_path):
    (tmp_path / "net.onnx").write_text("not a graph")
    with pytest.raises(SoundsceneError, match=r"net\.onnx.* is not an ONNX file"):
        soundscene.train(scenes, "pretrained", encoder=str(tmp_path / "net.onnx"))
