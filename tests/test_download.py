import hashlib
import io
import zipfile

import numpy as np
import pytest
from support import parse_csv

from soundscene import SoundsceneError
from soundscene.data.downloads import download
from soundscene.data.downloads.catalogue import Archive, PublicDataset, catalogue
from soundscene.data.downloads.fetch import TRIES_WITHOUT_PROGRESS

SOUND = np.random.default_rng(0).bytes(50_000)


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


@pytest.fixture
def server(file_server):
    file_server.content = zipped({"set/audio/1.wav": SOUND, "set/meta.txt": b"list"})
    return file_server


def dataset(server, *, has_checksum=True, size=None):
    md5 = f"md5:{hashlib.md5(server.content).hexdigest()}" if has_checksum else None
    url = f"http://127.0.0.1:{server.server_port}/set.zip"
    return PublicDataset(
        "A set", "CC0", (Archive("set.zip", url, size or len(server.content), md5),)
    )


@pytest.mark.parametrize("has_checksum", [True, False])
@pytest.mark.parametrize(
    "moods", [[], ["drops", "drops"], ["drops", "ignores range"], [503, "drops", 429]], ids=str
)
def test_a_download_survives_a_bad_server(server, tmp_path, moods, has_checksum):
    server.moods = list(moods)
    download(dataset(server, has_checksum=has_checksum), tmp_path)
    assert (tmp_path / "audio/1.wav").read_bytes() == SOUND
    assert not list(tmp_path.rglob("*.zip"))


def test_it_resumes_for_as_long_as_it_gets_further(server, tmp_path):
    server.moods = ["drops"] * 20
    download(dataset(server), tmp_path)
    assert server.ranges == [None, *(f"bytes={1000 * n}-" for n in range(1, 21))]


def test_it_backs_off_and_honours_retry_after(server, tmp_path):
    server.moods = [503, 503, 503, 429]
    download(dataset(server), tmp_path)
    assert server.waits == [1, 2, 4, 77]


def test_the_same_command_goes_on_after_giving_up_and_then_fetches_nothing(server, tmp_path):
    server.moods = ["drops", *[503] * (TRIES_WITHOUT_PROGRESS - 1)]
    with pytest.raises(SoundsceneError, match=r"503.*it resumes"):
        download(dataset(server), tmp_path)
    server.ranges.clear()
    download(dataset(server), tmp_path)
    download(dataset(server), tmp_path)
    assert server.ranges == ["bytes=1000-"]


@pytest.mark.parametrize(("moods", "message"), [(["corrupts"] * 2, "checksum"), ([404], "404")])
def test_a_wrong_or_missing_archive_is_never_unpacked(server, tmp_path, moods, message):
    server.moods = moods
    with pytest.raises(SoundsceneError, match=message):
        download(dataset(server), tmp_path)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    "name", ["set/../../escaped", "/escaped", "set\\..\\..\\escaped", "C:/escaped"]
)
def test_an_archive_cannot_write_outside_its_folder(server, tmp_path, name):
    server.content = zipped({"set/fine": b"", name: b""})
    with pytest.raises(SoundsceneError, match="outside"):
        download(dataset(server), tmp_path / "inner/data")
    assert not list(tmp_path.rglob("escaped"))


def test_free_space_is_checked_before_any_request(server, tmp_path):
    with pytest.raises(SoundsceneError, match="GB free"):
        download(dataset(server, size=10**18), tmp_path)
    assert server.ranges == []


def test_the_catalogue_has_every_zenodo_archive(real_data):
    rows = parse_csv((real_data / "zenodo.tsv").read_text(), "\t")
    ours = {
        (a.file, a.bytes, a.checksum)
        for each in catalogue().values()
        for a in each.archives
        if a.checksum
    }
    assert ours == {(row["file"], int(row["bytes"]), f"md5:{row['md5']}") for row in rows}


def test_an_archive_with_one_damaged_member_unpacks_none(server, tmp_path):
    server.content = zipped({"set/a.txt": b"first", "set/b.txt": b"second"}).replace(
        b"cond", b"xxxx"
    )
    with pytest.raises(SoundsceneError, match="damaged"):
        download(dataset(server), tmp_path)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_download_keeps_the_users_file_and_is_not_fetched_twice(server, tmp_path):
    (tmp_path / "meta.txt").write_text("mine")
    with pytest.raises(SoundsceneError, match=r"would replace .*meta\.txt"):
        download(dataset(server), tmp_path)
    assert ((tmp_path / "meta.txt").read_text(), (tmp_path / "audio").exists()) == ("mine", False)
    download(dataset(server), tmp_path, overwrite=True)
    assert ((tmp_path / "meta.txt").read_text(), len(server.ranges)) == ("list", 1)
