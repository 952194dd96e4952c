"""The sections of speed.py that time the product and a peer in one run."""

from functools import partial

from common import DATA, WORK, header, line, manifest, rows
from inputs import clips, made, model, recording
from running import COMMAND, HERE, ONE_THREAD, PEER_PYTHON, in_turns, own, peer, shown, whole

import soundscene
from soundscene.audio.encode import write_audio
from soundscene.data.downloads.weights import yamnet_file
from soundscene.files import make_folder

own_alone, peer_alone = (partial(side, env=ONE_THREAD) for side in (own, peer))


def versus(work, ours, name, theirs):
    line(work, shown(ours), name, shown(theirs), f"{theirs / ours:.1f}×")


def comparison():
    header("Work", "soundscene", "Peer", "Its time", "Ratio")


def features():
    comparison()
    for task, work in (("cqt", "CQT, three views"), ("mel", "Mel, four views")):
        ours, theirs = in_turns(partial(own_alone, task), partial(peer_alone, task))
        versus(work, ours, "librosa", theirs)


def one_clip():
    """From a file to its answer, on one thread."""
    models = {"texture": model(), "everyday": "everyday", "ensemble": model(system="ensemble")}
    *ours, librosa, litert = in_turns(
        *(partial(own_alone, "classify", clips(), path) for path in models.values()),
        partial(peer_alone, "librosa_files", clips()),
        partial(peer_alone, "litert_files", clips(), yamnet_file()),
    )
    comparison()
    versus("`texture`", ours[0], "librosa and CNN", librosa)
    versus("`everyday`", ours[1], "YAMNet in LiteRT", litert)
    versus("`ensemble`", ours[2], "YAMNet in LiteRT", litert)
    one = clips() / "00000.wav"
    *ours, theirs = in_turns(
        *(partial(whole, *COMMAND, "classify", path, one) for path in models.values()),
        partial(whole, PEER_PYTHON, HERE / "peer_tasks.py", "librosa_script", one),
        rounds=5,
    )
    comparison()
    for name, (seconds, memory) in zip(models, ours, strict=True):
        versus(
            f"`{name}`, a process of {memory:.0f} MiB", seconds, f"{theirs[1]:.0f} MiB", theirs[0]
        )


def networks():
    two = manifest(make_folder(WORK) / "two.csv", rows("urban")[::100])
    comparison()
    ours = own("xu_training", DATA / "urban/clips.csv")
    versus("Xu, training on a frame", ours, "Keras", peer("xu_training"))
    versus(
        "Hao, training on a clip and view", own("hao_training", two), "Keras", peer("hao_training")
    )
    versus(
        "Hao, labelling a clip and view", own("hao_inference", two), "Keras", peer("hao_inference")
    )


def files():
    def as_wav(folder):
        for row in rows("esc10"):
            path = make_folder(folder / row["label"]) / f"{row['file'].stem}.wav"
            write_audio(path, *soundscene.read_audio(row["file"]))

    comparison()
    data, svm = made("esc10-wav", as_wav), WORK / "svm"
    ours = whole(*COMMAND, "train", data, "-o", WORK / "trained.onnx")[0]
    versus("`train` on esc10", ours, "pyAudioAnalysis", peer("pyaudioanalysis_training", data, svm))
    ours = whole(*COMMAND, "classify", model(), clips(count=2000))[0] / 2000
    versus(
        "`classify`, each of 2,000 clips", ours, "librosa and CNN", peer("librosa_files", clips())
    )
    versus("the same", ours, "pyAudioAnalysis", peer("pyaudioanalysis_files", clips(), svm))


def whisper():
    comparison()
    for dataset, seconds in (("esc10", 5), ("urban", 10)):
        folder = clips(seconds=seconds)
        ours = own("classify", folder, model(dataset, "pretrained", "whisper-base"), 4)
        versus(f"`pretrained`, a clip of {seconds} s", ours, "transformers", own("whisper", folder))


def archives():
    """The script is timed with the threads that its libraries choose, and with one."""
    script = "librosa_stream", recording(1), 10, 5
    names = "texture", "ensemble"
    *ours, usual, alone = in_turns(
        *(partial(whole, *COMMAND, "timeline", model(system=name), recording(1)) for name in names),
        partial(peer, *script),
        partial(peer_alone, *script),
        rounds=2,
    )
    comparison()
    for name, (seconds, _) in zip(names, ours, strict=True):
        versus(f"`timeline` of an hour, `{name}`", seconds, "librosa and CNN", usual)
        versus("the same", seconds, "the same, on one thread", alone)


SECTIONS = [features, one_clip, archives, files, networks, whisper]
