import pytest

from soundscene import SoundsceneError
from soundscene.data.readers.layouts import read_dataset

TIMES = "Selection\tBegin Time (s)\tEnd Time (s)\t"
SEQUENCE = TIMES + "Begin Path\tFile Offset (s)\tAnnotation\n"


@pytest.fixture
def regions(tmp_path):
    def regions(texts, recordings=("walk.wav",), data=""):
        for name, text in {**dict.fromkeys(recordings, ""), **texts}.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        return [(c.name, c.start, c.end, c.label) for c in read_dataset(tmp_path / data).clips]

    return regions


@pytest.mark.parametrize(
    "ending", [".txt", ".wav.txt", ".audacity.txt", ".BirdNET.results.txt", "_Labels.TXT"]
)
def test_a_label_file_is_found_under_other_tools_names(regions, ending):
    texts = {f"walk{ending}": "0\t3\tTurdus merula, Blackbird\t0.91\n"}
    expected = [("walk.wav", 0, 3, "Turdus merula, Blackbird")]
    assert regions(texts) == regions(texts, data="walk.wav") == expected


def test_another_recordings_label_file_is_named_and_not_used(regions, caplog):
    texts = {"a.txt": "0\t1\tx\n", "walk_2.txt": "0\t1\ty\n", "walk.TextGrid": "xmin = 0"}
    assert regions(texts, ["a.wav", "walk.wav"]) == [("a.wav", 0, 1, "x")]
    assert all(name in caplog.text for name in ("walk_2.txt", "walk.TextGrid", "walk.wav"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("walk.Table.1.selections.txt", TIMES + "Annotation\n1\t0\t1\ty\n"),
        ("walk (mine).txt", "0\t1\ty\n"),
        ("all.txt", SEQUENCE + "1\t0\t1\twalk.wav\t0\ty\n"),
    ],
)
def test_two_label_files_for_one_recording_are_refused_with_both_names(regions, name, text):
    with pytest.raises(SoundsceneError, match="two label files") as error:
        regions({"walk.txt": "0\t1\tx\n", name: text})
    assert name in str(error.value)
    assert "walk.txt" in str(error.value)


def test_a_point_label_may_leave_out_its_end(regions):
    expected = [("walk.wav", 0, 7.5, "rain"), ("walk.wav", 7.5, None, "wind")]
    assert regions({"walk.txt": "0\train\n7.5\twind\n"}) == expected


@pytest.mark.parametrize(
    "line", ["\t4\train", "#REF!\t4\train", "\t\train", "0:00\t0:04\train", "0,5,4,5,rain"]
)
def test_a_faulty_first_line_is_not_taken_for_a_title(regions, line):
    with pytest.raises(SoundsceneError, match=r"walk\.txt, line 1"):
        regions({"walk.txt": f"{line}\n4\t8\twind\n"})


@pytest.mark.parametrize("table", ["a/1.Table.1.selections.txt", "BirdNET_SelectionTable.txt"])
def test_each_row_of_a_raven_table_is_cut_from_its_own_recording(regions, table):
    text = SEQUENCE + "1\t0\t4\tD:\\a\\1.wav\t0\tx\n2\t15\t19\tD:\\b\\1.WAV\t5\ty\n"
    expected = [("a/1.wav", 0, 4, "x"), ("b/1.wav", 5, 9, "y")]
    assert regions({table: text}, ["a/1.wav", "b/1.wav"]) == expected


def test_a_raven_row_of_a_missing_recording_is_kept_to_be_reported(regions):
    text = SEQUENCE + "1\t15\t19\tgone.wav\t5\ty\n"
    assert regions({"walk.selections.txt": text}) == [("gone.wav", 5, 9, "y")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TIMES + "Begin File\tTag\n1\t0\t4\twalk.wav\tx\n2\t15\t19\tb.wav\ty\n", "File Offset"),
        (TIMES + "File Offset (s)\tTag\n1\t0\t4\t0\tx\n2\t15\t19\t5\ty\n", "Begin File"),
        (SEQUENCE + "1\t0\t4\t/x/b.wav\t0\tx\n2\t15\t19\t/y/b.wav\t5\ty\n", "both"),
        (TIMES + "Call\n1\t0\t4\tx\n", 'no column of labels.*"Call"'),
    ],
)
def test_a_raven_table_that_cannot_be_placed_is_refused(regions, text, message):
    with pytest.raises(SoundsceneError, match=message):
        regions({"walk.selections.txt": text}, ["walk.wav", "b.wav"])


def test_quote_marks_and_an_empty_annotation_lose_no_raven_row(regions, caplog):
    rows = '1\t0\t4\t\tx\t"heavy\n2\t4\t8\t\ty\t5"\n3\t8\t9\t\t\t\n'
    found = regions({"walk.txt": TIMES + "Annotation\tSpecies\tNotes\n" + rows})
    assert found == [("walk.wav", 0, 4, "x"), ("walk.wav", 4, 8, "y")]
    assert "1 region with no label" in caplog.text


def test_a_table_of_other_recordings_leaves_the_folders_as_labels(regions, caplog):
    found = regions({"old.txt": SEQUENCE + "1\t0\t4\tgone.wav\t0\tx\n"}, ["park/1.wav"])
    assert found == [("park/1.wav", 0, None, "park")]
    assert "old.txt" in caplog.text
