import pytest
from support import LABELS, RATE, parse_csv, scene, write_table, write_wav

import soundscene
from soundscene.audio.encode import write_audio
from soundscene.data.corpus.reading import read_corpus
from soundscene.data.readers.layouts import read_dataset


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    """Twelve hours of rain, but for one of cafe and one of forest."""
    folder = tmp_path_factory.mktemp("card")
    for hour in range(12):
        label = {3: "cafe", 8: "forest"}.get(hour, "rain")
        write_wav(folder / f"M_20240601_{hour:02}0000.wav", scene(label, 0, hour, seconds=16))
    return folder


def picked(folder):
    rows = parse_csv((folder / "excerpts.csv").read_text())
    return [(int(row["source"][-10:-8]), float(row["start"])) for row in rows]


def test_a_sample_covers_rare_scenes_and_sorts_them_apart(cli, card, tmp_path):
    assert cli("sample", card, "-o", "out", "-n", 24, "--seconds", 2).status == 0
    hours = {path: int(path.name.split("_")[3][:2]) for path in tmp_path.glob("out/*/*.wav")}
    folders = [{path.parent for path, hour in hours.items() if hour == rare} for rare in (3, 8)]
    of_rain = {path.parent for path, hour in hours.items() if hour not in (3, 8)}
    assert len(hours) == 24
    assert all(folders)
    assert not (folders[0] & folders[1]) | (of_rain & (folders[0] | folders[1]))


def test_excerpts_keep_their_source_after_renaming(card, tmp_path):
    excerpts = soundscene.sample(card, tmp_path, 30, seconds=2).excerpts
    hours = [hour for hour, _ in picked(tmp_path)]
    (tmp_path / "moved").mkdir()
    for number, path in enumerate(excerpts):
        path.rename(tmp_path / f"moved/{number:02}.wav")
    corpus = read_corpus(read_dataset(tmp_path))
    assert (
        len(set(zip(corpus.groups, hours, strict=True)))
        == len(set(hours))
        == corpus.groups.max() + 1
    )
    assert [facts.recording.clock.start.hour for facts in corpus.facts] == hours


def test_a_second_round_repeats_nothing_and_touches_nothing(card, model, tmp_path):
    first = soundscene.sample(card, tmp_path, 40, seconds=2).excerpts
    first[0].unlink()
    before = {path: path.read_bytes() for path in first[1:]}
    second = soundscene.sample(card, tmp_path, 40, model=model).excerpts
    assert len(set(picked(tmp_path))) == 80
    assert before == {path: path.read_bytes() for path in before}
    assert all(path.parent.name == model.classify(path).most_probable for path in second)


def test_a_model_asks_about_what_it_does_not_know(model, tmp_path):
    for number, label in enumerate([*LABELS * 3, "train"]):
        write_wav(tmp_path / f"card/{label}{number}.wav", scene(label, number % 3, 1, seconds=8))
    excerpts = soundscene.sample(tmp_path / "card", tmp_path / "out", 2, model=model).excerpts
    assert any("train" in path.name for path in excerpts)


def test_a_new_round_keeps_the_users_columns_and_separator(card, tmp_path):
    soundscene.sample(card, tmp_path, 3, seconds=2)
    ledger = tmp_path / "excerpts.csv"
    rows = [line.split(",") for line in ledger.read_text().splitlines()]
    write_table(ledger, [[*rows[0], "heard"], *([*row, "owl?"] for row in rows[1:])], ";")
    soundscene.sample(card, tmp_path, 2, seconds=2)
    after = parse_csv(ledger.read_text(), ";")
    assert [(row["round"], row["heard"] or "") for row in after] == [("1", "owl?")] * 3 + [
        ("2", "")
    ] * 2


def test_excerpts_inside_the_card_are_not_more_recorded_time(cli, model_file, tmp_path):
    write_wav(tmp_path / "card/20240531_220000.wav", scene("rain", 0, seconds=30))
    first = soundscene.sample("card", "card/examples", 3).excerpts
    first[0].rename(first[0].with_name("renamed.wav"))
    soundscene.sample("card", "more", 3, model=model_file)
    sources = {row["source"] for row in parse_csv((tmp_path / "more/excerpts.csv").read_text())}
    assert sources == {str(tmp_path / "card/20240531_220000.wav")}
    finished = cli("timeline", model_file, "card", "--format", "csv")
    assert {row["file"] for row in parse_csv(finished.out)} == {"card/20240531_220000.wav"}
    assert "Passed over 3 excerpts" in finished.err


def test_twelve_hours_of_one_minute_in_fifteen_give_a_calibrated_model_and_a_score(tmp_path):
    truth = {}
    for step in range(48):
        name = f"SITE_20240601_{step // 4:02}{step % 4 * 15:02}00"
        truth[name] = LABELS[step * 7 % 5 % 3]
        write_wav(tmp_path / f"card/{name}.wav", scene(truth[name], step % 4, step, seconds=4))
    for path in soundscene.sample(tmp_path / "card", tmp_path / "out", 60, seconds=2).excerpts:
        folder = tmp_path / "labelled" / truth[path.name[len("round1_") :].partition("_at")[0]]
        folder.mkdir(parents=True, exist_ok=True)
        path.rename(folder / path.name)
    training = soundscene.train(tmp_path / "labelled").metadata.training
    assert training["groups"] >= 12
    assert training["temperature"] is not None
    assert soundscene.evaluate(tmp_path / "labelled").macro_accuracy > 0.8


def test_a_flac_that_states_twice_its_length_is_sampled_where_it_has_sound(tmp_path):
    path = tmp_path / "a.flac"
    write_audio(path, scene("rain", 0, seconds=10), RATE)
    content = bytearray(path.read_bytes())
    content[22:26] = (2 * 10 * RATE).to_bytes(4, "big")  # The end of STREAMINFO's sample count.
    path.write_bytes(content)
    result = soundscene.sample(path, tmp_path / "out", 20, seconds=2)
    assert (len(result.excerpts), result.problems) == (5, ())
