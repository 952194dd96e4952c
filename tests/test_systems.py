"""What must hold for every system, and the pretrained encoders against transformers."""

import json

import numpy as np
import onnx
import onnxruntime
import pytest
import soxr
from support import LABELS, RATE, ROOT, needs_torch, noise, scene, shares, write_table

import soundscene
from soundscene import SoundsceneError
from soundscene.audio.windows import Window
from soundscene.systems import SYSTEMS, configure
from soundscene.training.inputs import InputSpec

QUICK = {
    "texture": {},
    "pretrained": {"encoder": "whisper", "altered_copies": 1},
    "ensemble": {
        "members": "texture,pretrained,dcase2018",
        "encoder": "ast",
        "epochs": 2,
        "altered_copies": 1,
    },
    "compact": {"epochs": 2},
    "xu2017": {"epochs": 1, "views": "left,mid"},
    "hao2018": {"epochs": 1, "width": 0.04, "steps": 2, "views": "mid,side", "window": 1},
    "dcase2017": {"epochs": 2},
    "dcase2018": {"epochs": 2},
}


@pytest.fixture(scope="module")
def encoders(tmp_path_factory):
    """Small, randomly initialised encoders, saved as a user's would be."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    folder = tmp_path_factory.mktemp("encoders")
    torch.manual_seed(0)
    whisper = transformers.WhisperConfig(
        d_model=24,
        encoder_layers=2,
        decoder_layers=1,
        encoder_attention_heads=2,
        decoder_attention_heads=2,
        encoder_ffn_dim=32,
        decoder_ffn_dim=8,
        init_std=0.1,
    )
    transformers.WhisperForConditionalGeneration(whisper).save_pretrained(folder / "whisper")
    ast = transformers.ASTForAudioClassification(
        transformers.ASTConfig(
            hidden_size=24, num_hidden_layers=2, num_attention_heads=2, intermediate_size=32
        )
    )
    torch.nn.init.normal_(ast.base_model.embeddings.position_embeddings)
    ast.save_pretrained(folder / "ast")
    return folder


def test_every_system_is_covered_here():
    assert set(QUICK) == set(SYSTEMS)


@pytest.mark.parametrize("name", QUICK)
def test_the_saved_file_gives_what_cross_validation_scored(
    name, scenes, tmp_path, request, monkeypatch
):
    settings = dict(QUICK[name])
    if name != "texture":
        pytest.importorskip("torch")
        # So narrow a network would not otherwise take the route of a full one.
        monkeypatch.setattr("soundscene.systems.hao2018.winograd.LEAST_CHANNELS", 1)
    if "encoder" in settings:
        settings["encoder"] = request.getfixturevalue("encoders") / settings["encoder"]
    rows = [
        [scenes / f"{x}/{x}{n}.wav", x, "1" if n == 7 else ""] for x in LABELS for n in range(8)
    ]
    header = ["file", "label", "fold"]
    both = write_table(tmp_path / "both.csv", [header, *rows])
    training = write_table(tmp_path / "train.csv", [header, *(row for row in rows if not row[2])])
    scored = soundscene.evaluate(both, name, **settings).predictions.probabilities
    model = soundscene.train(training, name, **settings)
    shipped = [shares(model.classify(file)) for file, _, fold in rows if fold]
    np.testing.assert_allclose(shipped, scored, atol=1e-4)

    proto = onnx.load_from_string(model.content)
    onnx.checker.check_model(proto, full_check=True)
    assert [(each.domain, each.version) for each in proto.opset_import] == [("", 21)]
    for path in (scenes, tmp_path.parent, ROOT):
        assert str(path).encode() not in model.content

    session = onnxruntime.InferenceSession(model.content)
    metadata = session.get_modelmeta().custom_metadata_map
    rate, (_, channels, samples) = int(metadata["sample_rate"]), session.get_inputs()[0].shape
    assert json.loads(metadata["labels"]) == list(LABELS)
    stereo = soxr.resample(scene("cafe", 9, seconds=3).T, RATE, rate).T[:channels, :samples]
    batch = np.stack([stereo, stereo[:1].repeat(channels, axis=0), 0 * stereo])
    plain = session.run(None, {"waveform": batch})[0]
    one_by_one = [model.classify(window, rate) for window in batch]
    np.testing.assert_allclose(plain, [shares(each) for each in one_by_one], atol=1e-4)
    assert one_by_one[2].label == "(silence)"
    if name == "compact":
        facts = model.info()
        assert facts["parameter_bytes"] <= 128_000
        assert facts["multiply_accumulates_per_second"] <= 30e6
        assert facts["file_bytes"] <= 500_000


@pytest.mark.filterwarnings("ignore:At least one mel filter")
@pytest.mark.parametrize(("family", "seconds"), [("whisper", 30), ("ast", 10.255)])
def test_embeddings_equal_those_of_transformers_on_full_length_input(encoders, family, seconds):
    import torch
    import transformers

    from soundscene.systems.pretrained.hugging_face import build

    audio, folder = noise(seconds, 16_000)[0], str(encoders / family)
    audio *= np.linspace(0.01, 1, len(audio), dtype=np.float32)
    if family == "whisper":
        extractor = transformers.WhisperFeatureExtractor()
        reference = transformers.WhisperModel.from_pretrained(folder).encoder
    else:
        extractor = transformers.ASTFeatureExtractor()
        reference = transformers.ASTModel.from_pretrained(folder)
    inputs = extractor(audio, sampling_rate=16_000, return_tensors="pt")
    with torch.no_grad():
        states = reference(**inputs, output_hidden_states=True).hidden_states
    expected = np.concatenate([state.mean(dim=1) for state in states], axis=1)
    ours = build(folder, InputSpec(Window(16_000, 1, len(audio)), 8000), "cpu")(audio[None, None])
    np.testing.assert_allclose(ours, expected, atol=1e-3)


def test_an_encoder_that_cannot_be_had_is_a_clear_error(encoders, scenes, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(SoundsceneError, match=r"cannot be loaded.*Connect to the network"):
        soundscene.train(scenes, "pretrained", encoder="nobody/not-cached")
    (tmp_path / "config.json").write_bytes((encoders / "ast/config.json").read_bytes())
    (tmp_path / "pytorch_model.bin").write_bytes(b"a pickle, which must not be opened")
    with pytest.raises(SoundsceneError, match=r"no file named model\.safetensors"):
        soundscene.train(scenes, "pretrained", encoder=tmp_path)


def test_an_ensemble_refuses_a_member_that_cannot_be_built_for_its_rate(encoders, scenes):
    with pytest.raises(SoundsceneError, match="cannot be built for 48000 Hz"):
        soundscene.train(scenes, "ensemble", sample_rate=48_000, encoder=encoders / "ast")


def test_a_bare_setting_goes_to_each_system_that_has_it():
    texture, xu, hao = configure(
        ["texture", "xu2017", "hao2018"], {"epochs": "3", "xu2017.epochs": 9}
    )
    assert (xu.epochs, hao.epochs, hasattr(texture, "epochs")) == (9, 3, False)


@needs_torch
def test_a_teacher_that_heard_the_test_clips_is_refused(scenes, model_file):
    with pytest.raises(SoundsceneError, match="would flatter"):
        soundscene.evaluate(scenes, "compact", teacher=model_file, epochs=1)


@needs_torch
def test_a_pupil_learns_the_teachers_answers_and_not_its_path(scenes, model_file, tmp_path):
    # The labels are rotated, so only the teacher can be the source of a right answer.
    rotated = dict(zip(LABELS, (*LABELS[1:], LABELS[0]), strict=True))
    rows = [[path, rotated[path.parent.name]] for path in sorted(scenes.rglob("*.wav"))]
    data = write_table(tmp_path / "wrong.csv", [["file", "label"], *rows])
    settings = {"teacher": model_file, "distillation": 1, "epochs": 30, "batch_size": 8}
    pupil = soundscene.train(data, "compact", validation=0.1, **settings)
    assert np.mean([pupil.classify(path).label == path.parent.name for path, _ in rows]) > 0.7
    assert pupil.metadata.settings["teacher"] == "scenes.onnx"
