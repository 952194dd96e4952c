import json
from dataclasses import replace

import numpy as np
import pytest
from support import LABELS, needs_torch, noise, parse_csv, write_table, write_wav

from soundscene import reproduce

pytestmark = needs_torch


@pytest.fixture
def one_fold(scenes, tmp_path):
    rows = [[scenes / f"{x}/{x}{n}.wav", x, "1" * (n > 4)] for x in LABELS for n in range(8)]
    return write_table(tmp_path / "clips.csv", [["file", "label", "fold"], *rows])


@pytest.fixture
def heard(monkeypatch):
    """Each network that was run, with what it was given."""
    from soundscene.training.neural.network import Frozen

    calls, run = [], Frozen.__call__

    def watched(network, inputs):
        if isinstance(inputs, np.ndarray):
            calls.append((network, inputs.tobytes()))
        return run(network, inputs)

    monkeypatch.setattr(Frozen, "__call__", watched)
    return calls


def test_xus_experiments_train_and_run_each_network_once(cli, one_fold, heard, tmp_path):
    write_wav(tmp_path / "challenge/audio/1.wav", noise(2))
    options = ["--set", "epochs=1", "--set", "xu2017.views=left,mid", "--test", "challenge"]
    finished = cli("reproduce", "xu2017", one_fold, "-o", "out", *options)
    assert (finished.status, "Estimated cost" in finished.err) == (0, True)
    assert "(paper" not in finished.out
    # Two views for the fold and two for all the data, six more alphas, both stages of the
    # separate training, and the baseline.
    assert len(list(tmp_path.glob("out/checkpoints/*.pt"))) == 2 + 2 + 6 + 2 + 1
    # The fold's two views, six more alphas, the separate training, and the baseline.
    assert (len(dict(heard)), len(set(heard))) == (2 + 6 + 1 + 1, len(heard))
    first, second, _ = json.loads((tmp_path / "out/results.json").read_text())["tables"]
    assert len(first["rows"]["accuracy"]) == 8
    assert first["rows"]["accuracy"]["α = 0.9"] == second["rows"]["accuracy"]["M"]
    assert len(parse_csv((tmp_path / "out/predictions/xu2017-fold1.csv").read_text())) == 9
    for name in ("best-fold", "mean-of-folds", "all-data"):
        file, label = (tmp_path / f"out/submissions/{name}.txt").read_text().split()
        assert (file, label in LABELS) == ("audio/1.wav", True)
    assert (tmp_path / "out/figure2.png").stat().st_size > 5000
    (tmp_path / "out/results.md").write_text("with my notes")
    again = cli("reproduce", "xu2017", one_fold, "-o", "out", *options)
    assert (again.status, "has been changed" in again.err) == (1, True)


def test_haos_experiments_show_the_papers_figures_on_its_dataset(
    one_fold, heard, tmp_path, monkeypatch
):
    dataset = replace(
        reproduce.read_dataset(one_fold), public_name="TUT Urban Acoustic Scenes 2018"
    )
    monkeypatch.setattr(reproduce, "read_dataset", lambda _: dataset)
    settings = {"epochs": 1, "width": 0.02, "steps": 1, "hao2018.views": "mid"}
    write_up = reproduce.reproduce("hao2018", one_fold, tmp_path / "out", settings=settings)
    assert "(paper 73.63)" in write_up.markdown()
    assert list(write_up.tables[2].rows["macro accuracy"]) == [
        "mean",
        "geometric",
        "majority",
        "weighted",
    ]
    assert len(list(tmp_path.glob("out/figure?.png"))) == 3
    assert len(list(tmp_path.glob("out/checkpoints/*.pt"))) == 2
    assert (len(dict(heard)), len(set(heard))) == (2, len(heard))
