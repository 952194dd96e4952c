import pytest
from support import noise, write_wav

from soundscene.audio.decode import open_decoder
from soundscene.audio.recording import Recording


@pytest.mark.parametrize(
    ("name", "chunks", "expected"),
    [
        ("20240531_223911.wav", [], "2024-05-31T22:39:11"),
        ("SM4_2024-05-31T22-39-11+0200.wav", [], "2024-05-31T22:39:11+02:00"),
        ("20241399_000000.wav", [], None),
        (
            "a.wav",
            [(b"guan", b"Timestamp: 2024-05-31T22:39:11-04:00")],
            "2024-05-31T22:39:11-04:00",
        ),
        (
            "20200101_000000.wav",
            [
                (
                    b"LIST",
                    b"INFOICMT....Recorded at 19:30:00 12/10/2021 (UTC+5:30) by AudioMoth 24E1",
                )
            ],
            "2021-10-12T19:30:00+05:30",
        ),
        ("a.wav", [(b"bext", bytes(320) + b"2018-12-3112:40:06")], "2018-12-31T12:40:06"),
        ("a.wav", [(b"bext", bytes(256) + b"Pro Tools".ljust(64) + b"2018-12-3112:40:06")], None),
    ],
)
def test_the_recorders_clock_is_read(tmp_path, name, chunks, expected):
    with open_decoder(write_wav(tmp_path / name, noise(0.1), chunks=chunks)) as decoder:
        start = Recording.of(tmp_path / name, decoder).clock.start
    assert (start and start.isoformat()) == expected
