import tracemalloc

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st
from support import write_table

from soundscene import SoundsceneError
from soundscene.data.readers.layouts import read_dataset
from soundscene.data.tables.editing import with_rows_added
from soundscene.data.tables.rows import read_table


@pytest.mark.parametrize(
    ("column", "labels", "message"),
    [
        ("label", ["birds;rain"], "takes one label"),
        ("label", ["Bark,Dog"], "takes one label"),
        ("label", ["birds, rain", "birds", "rain"], "takes one label"),
        ("labels", ["birds, rain"], "takes one label"),
        ("label", ['[{"start": 0.1, "labels": ["rain"]}]'], "Label Studio"),
        ("label", ["['rain']"], "JSON or a list"),
    ],
)
def test_a_cell_of_several_labels_is_refused(tmp_path, column, labels, message):
    rows = [["file", column], *([f"{n}.wav", label] for n, label in enumerate(labels))]
    with pytest.raises(SoundsceneError, match=f"row 2: .*{message}"):
        read_dataset(write_table(tmp_path / "clips.csv", rows))


def test_a_name_may_hold_a_comma_or_brackets(tmp_path):
    labels = ["cafe", "cafe, indoors", "2,5 kHz", "[noise]"]
    rows = [["file", "label"], *([f"{n}.wav", label] for n, label in enumerate(labels))]
    assert [c.label for c in read_dataset(write_table(tmp_path / "a.csv", rows)).clips] == labels


@pytest.mark.parametrize("last_note", ["", '5"', '"loud" rain'])
def test_a_stray_quote_mark_swallows_no_rows(tmp_path, last_note):
    (tmp_path / "a.csv").write_text(f'file,label,note\n1.wav,x,"heavy\n2.wav,y,{last_note}\n')
    with pytest.raises(SoundsceneError, match="quote mark on line 2"):
        read_dataset(tmp_path / "a.csv")


def test_a_note_may_have_several_lines(tmp_path):
    rows = [["file", "note", "label"], ["1.wav", "wet,\ncold", "x"], ["2.wav", "", "y"]]
    assert [c.label for c in read_dataset(write_table(tmp_path / "a.csv", rows)).clips] == [
        "x",
        "y",
    ]


def test_too_many_rows_are_refused_without_being_held(tmp_path, monkeypatch):
    monkeypatch.setattr("soundscene.data.tables.rows.MOST_ROWS", 50_000)
    (tmp_path / "a.csv").write_text("file,label\n" + "1.wav,x\n" * 50_001)
    tracemalloc.start()
    with pytest.raises(SoundsceneError, match="over 50,000 rows"):
        read_dataset(tmp_path / "a.csv")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000


def test_added_rows_follow_the_table_as_it_was_saved(tmp_path):
    text = "\ufeffMy title\r\nEnd;notes;Name\r\n1,5;keep;a"
    (tmp_path / "a.csv").write_bytes(text.encode())
    aliases, row = {"name": ["name"], "end": ["end"]}, {"name": "=b;c", "end": "2"}
    added = with_rows_added(tmp_path / "a.csv", aliases, ["name", "end"], [row])
    assert added == text + '\r\n2;;"\'=b;c"\r\n'


@seed(0)
@given(st.lists(st.text("ab,;|\t\"'=é ").map(str.strip)), st.sampled_from(",;|\t"))
def test_added_rows_read_back_as_they_were_given(tmp_path_factory, notes, separator):
    path = tmp_path_factory.mktemp("table") / "a.csv"
    write_table(path, [["n", "note"], ["0", "first"]], separator)
    rows = [{"n": "1", "note": note} for note in notes]
    path.write_bytes(with_rows_added(path, {}, ["n", "note"], rows).encode())
    assert [row["note"] for row in read_table(path, {}, ["n", "note"])] == ["first", *notes]
