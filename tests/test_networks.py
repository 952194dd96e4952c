import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import FIXTURES, noise, write_wav

import soundscene
from soundscene.data.corpus.reading import read_usable
from soundscene.data.readers.layouts import read_dataset
from soundscene.parallel.runtime import RuntimeOptions
from soundscene.systems import configure
from soundscene.training.fit import predict
from soundscene.training.preparation import prepare
from soundscene.training.system import Run

torch = pytest.importorskip("torch")

from soundscene.systems.compact.augment import Augment  # noqa: E402
from soundscene.systems.compact.network import within_limits  # noqa: E402
from soundscene.systems.dcase2017.network import FramePerceptron  # noqa: E402
from soundscene.systems.dcase2018.network import BaselineCnn  # noqa: E402
from soundscene.systems.hao2018.network import BidirectionalConvLstm, BiLstmCnn  # noqa: E402
from soundscene.systems.hao2018.winograd import WinogradConv  # noqa: E402
from soundscene.systems.xu2017.network import SupervisedAutoencoder  # noqa: E402
from soundscene.training.neural import loop  # noqa: E402

DEVICES = [
    "cpu",
    *["cuda"] * torch.cuda.is_available(),
    *["mps"] * torch.backends.mps.is_available(),
]


def count(network):
    return sum(each.numel() for each in network.state_dict().values() if each.is_floating_point())


def fit(data, name, run=None, **settings):
    run = run or Run(calibrate=False, runtime=RuntimeOptions(device="cpu"))
    (system,) = configure([name], settings)
    prepared = prepare(system, read_usable(read_dataset(data)), run)
    fitted = system.fit(prepared.examples, prepared.spec, run)
    return fitted, predict(fitted.classifier, prepared.examples), prepared.examples


def test_the_networks_have_the_published_numbers_of_parameters():
    assert count(SupervisedAutoencoder(188, 5, 256, 15)) == 486_331
    assert count(BiLstmCnn(10)) == 4_685_960
    assert count(FramePerceptron(40, 5, 15)) == 13_365
    assert count(BaselineCnn(40, 10)) == 116_118


@pytest.mark.parametrize("labels", [2, 50, 1000])
def test_compact_stays_within_its_parameters_for_any_number_of_labels(labels):
    assert 2 * count(within_limits(labels, Augment()).for_use()) <= 128_000


@given(st.integers(1, 3), st.integers(1, 13), st.integers(1, 13))
def test_winograds_convolution_equals_the_direct_one(batch, height, width):
    torch.manual_seed(0)
    layer, maps = WinogradConv(32, 64), torch.randn(batch, 32, height, width)
    direct = torch.nn.functional.conv2d(maps, layer.weight, padding=2)
    np.testing.assert_allclose(layer(maps).detach(), direct.detach(), atol=1e-4)


@pytest.mark.parametrize("winograd_from", [1, 99])
def test_the_conv_lstm_equals_keras(monkeypatch, winograd_from):
    monkeypatch.setattr("soundscene.systems.hao2018.winograd.LEAST_CHANNELS", winograd_from)
    stored, layer = np.load(FIXTURES / "keras_conv_lstm.npz"), BidirectionalConvLstm(3, steps=4)
    for offset, direction in ((0, layer.forwards), (3, layer.backwards)):
        kernel, recurrent, bias = (torch.tensor(stored[f"arr_{offset + n}"]) for n in range(3))
        direction.from_input.load_state_dict({"weight": kernel.permute(3, 2, 0, 1), "bias": bias})
        direction.from_state.load_state_dict({"weight": recurrent.permute(3, 2, 0, 1)})
    output = layer(torch.tensor(stored["sequence"]).reshape(2, 24, 9)).detach()
    np.testing.assert_allclose(output.permute(0, 2, 3, 1), stored["output"], atol=1e-4)


def test_xus_loss_is_alpha_times_the_mean_squared_error_plus_cross_entropy():
    network = SupervisedAutoencoder(2, 1, 3, labels=4)
    for weight in network.parameters():
        torch.nn.init.zeros_(weight)
    loss = network.weighted_loss(0.9, 1)(torch.tensor([[1.0, 3.0]]), torch.tensor([0]))
    assert loss.item() == pytest.approx(0.9 * (1 + 9) / 2 + np.log(4))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "settings", [{}, {"training": "separate", "epochs": 20}, {"precision": "bfloat16"}], ids=str
)
def test_xu_learns(scenes, device, settings):
    run = Run(calibrate=False, runtime=RuntimeOptions(device=device))
    _, scores, examples = fit(scenes, "xu2017", run, views="mid", batch_size=64, **settings)
    assert np.mean(scores.probabilities.argmax(axis=1) == examples.targets) >= 0.8


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", ["hao2018", "dcase2017", "dcase2018", "compact"])
def test_the_training_loss_falls(scenes, device, name):
    small = {"width": 0.05, "steps": 2, "learning_rate": 0.01, "sample_rate": 16_000, "window": 1}
    settings = small if name == "hao2018" else {}
    epochs = 25 if name == "compact" else 8  # Its augmentations slow the fall.
    run = Run(calibrate=False, runtime=RuntimeOptions(device=device))
    fitted, _, _ = fit(scenes, name, run, views="mid", epochs=epochs, batch_size=8, **settings)
    losses = fitted.curves[0].training
    assert min(losses[-3:]) < 0.9 * losses[0]


def test_the_side_network_does_not_vote_on_a_mono_clip(own_scenes):
    write_wav(own_scenes / "cafe/a-mono.wav", noise(2))
    _, scores, _ = fit(own_scenes, "xu2017", views="mid,side", epochs=1)
    assert scores.voters["side"].any(axis=1).tolist() == [False] + [True] * 24
    np.testing.assert_allclose(scores.probabilities[0], scores.voters["mid"][0], atol=1e-6)


def test_mono_data_trains_mid_alone(tmp_path):
    for seed in range(4):
        write_wav(tmp_path / f"{seed % 2}/{seed}.wav", noise(1, seed=seed).repeat(2, axis=0))
    fitted, _, _ = fit(tmp_path, "xu2017", epochs=1)
    assert [curve.name for curve in fitted.curves] == ["the mid network"]


def test_the_best_validation_epoch_is_kept_and_stale_ones_end_training(scenes, monkeypatch):
    monkeypatch.setattr("soundscene.training.voters.LEAST_VALIDATION_CLIPS", 1)
    options = {"learning_rate": 0.05, "patience": 2}
    fitted, scores, _ = fit(scenes, "dcase2017", epochs=50, **options)
    losses = fitted.curves[0].validation
    best = int(np.argmin(losses)) + 1
    assert len(losses) == best + 2
    _, shorter, _ = fit(scenes, "dcase2017", epochs=best, **options)
    np.testing.assert_array_equal(scores.probabilities, shorter.probabilities)


@pytest.mark.parametrize("device", DEVICES)
def test_interrupted_training_resumes_to_the_same_network(scenes, device, tmp_path, monkeypatch):
    run = Run(calibrate=False, runtime=RuntimeOptions(device=device))
    _, undisturbed, _ = fit(scenes, "dcase2018", run, epochs=3, batch_size=8)
    steps, step = [], loop._Trainer._step

    def counted_step(*arguments):
        steps.append(None)
        if len(steps) == 5:
            raise KeyboardInterrupt
        step(*arguments)

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop._Trainer, "_step", counted_step)
    run = Run(checkpoints=tmp_path, calibrate=False, runtime=RuntimeOptions(device=device))
    with pytest.raises(KeyboardInterrupt):
        fit(scenes, "dcase2018", run, epochs=3, batch_size=8)
    _, resumed, _ = fit(scenes, "dcase2018", run, epochs=3, batch_size=8)
    np.testing.assert_array_equal(resumed.probabilities, undisturbed.probabilities)
    assert len(steps) == 9 + 1

    fit(scenes, "dcase2018", run, epochs=3, batch_size=8, learning_rate=0.002)
    assert len(steps) == 10 + 9


def test_a_missing_device_is_refused_before_the_work(scenes):
    with pytest.raises(soundscene.SoundsceneError, match='no device "cuda:9"'):
        soundscene.train(scenes, "xu2017", device="cuda:9")
