"""Slow clients, clients that leave, and failures inside the server."""

import select
import signal
import socket
from fractions import Fraction

import av
import numpy as np
import pytest
from serving import call, form, serving, start_upload
from support import needs_posix, noise, wait_until, wav_bytes

CLIP = form(wav_bytes(noise(1)))
# The server's patience is short here, and an upload's name picks what goes wrong with it.
PRELUDE = """
import pathlib, resource, threading
from soundscene.errors import ModelError
from soundscene.model.classifier import Model
from soundscene.server import connection, guard, listening

guard.PACE_SECONDS = connection.HEADER_SECONDS = listening.FINISH_SECONDS = 0.5
guard.MOST_UPLOAD_SECONDS, guard.PACE_BYTES, listening.ABANDON_SECONDS = 1.5, 1000, 0.5
resource.setrlimit(resource.RLIMIT_FSIZE, (2 << 20, 2 << 20))
notes, score = pathlib.Path({notes!r}), Model.timeline_source

def timeline(model, source, smoothing, decision, recording):
    name = recording.path.name
    (notes / name).touch()
    if name == "broken":
        raise ModelError("it failed to run")
    if name == "bug":
        raise KeyError("surprise")
    if name == "stuck":
        threading.Event().wait()
    try:
        while name == "endless":
            list(source.blocks())
    finally:
        (notes / (name + " ended")).touch()
    return score(model, source, smoothing, decision, recording)

Model.timeline_source = timeline
"""
pytestmark = needs_posix


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    """Gets a file with an upload's name when the model starts on it."""
    return tmp_path_factory.mktemp("notes")


@pytest.fixture(scope="module")
def server(model_file, notes):
    with serving(model_file, "--max-requests", "1", prelude=PRELUDE.format(notes=str(notes))) as it:
        yield it


def send_named(server, name):
    body = form(wav_bytes(noise(1)), name)
    return start_upload(server, body, len(body), "/v1/timeline")


def trickle(client, piece):
    """Send until the server has something to say, and give that."""
    while not select.select([client], [], [], 0.1)[0]:
        client.sendall(piece)
    try:
        return client.recv(1000)
    except ConnectionResetError:
        return b""


@pytest.mark.parametrize("size", [1, 1000], ids=["below the pace", "for too long"])
def test_a_trickled_upload_loses_its_place(server, size):
    slow = start_upload(server, form(bytes(1 << 20)), 100)
    assert trickle(slow.sock, bytes(size)).startswith(b"HTTP/1.1 408")
    assert call(server, "/v1/classify", CLIP)[0] == 200


def test_trickled_headers_lose_their_connection(server):
    with socket.create_connection(("127.0.0.1", server.port)) as client:
        client.sendall(b"POST /v1/classify HTTP/1.1\r\nX-Slow: ")
        assert trickle(client, b"a") == b""


def test_the_rest_of_a_refused_upload_is_not_awaited_for_ever(server):
    refused = start_upload(server, bytes(1 << 20), 0, "/nowhere")
    assert b"Not Found" in refused.getresponse().read()
    assert trickle(refused.sock, b"a") == b""


def test_work_goes_on_while_the_client_waits_and_stops_when_it_leaves(server, notes):
    client = send_named(server, "endless")
    wait_until((notes / "endless").exists)
    assert not select.select([client.sock], [], [], 0.7)[0]
    assert not (notes / "endless ended").exists()
    client.close()
    wait_until((notes / "endless ended").exists)
    assert call(server, "/v1/classify", CLIP)[0] == 200


@pytest.mark.parametrize(("name", "logged"), [("broken", "failed to run"), ("bug", "surprise")])
def test_a_failure_inside_is_a_refusal_and_a_line_in_the_log(server, name, logged):
    assert send_named(server, name).getresponse().status == 422
    wait_until(lambda: logged in "".join(server.log))


def test_an_upload_that_cannot_be_stored_is_not_blamed_on_the_client(server):
    status, reply = call(server, "/v1/classify", form(bytes(3 << 20)))
    assert (status, "temporary folder" in reply["detail"]) == (503, True)


def test_time_stamps_that_span_days_are_refused_before_the_model_runs(server, notes, tmp_path):
    with av.open(tmp_path / "days.mka", "w", "matroska") as container:
        stream = container.add_stream("pcm_s16le", 8000, layout="mono")
        for half_hour in range(192):
            packet = av.Packet(np.ones(16, np.int16).tobytes())
            packet.stream, packet.time_base = stream, Fraction(1)
            packet.pts = packet.dts = half_hour * 1800
            container.mux(packet)
    body = form((tmp_path / "days.mka").read_bytes(), "days")
    assert call(server, "/v1/timeline", body)[0] == 413
    assert not (notes / "days").exists()


def test_the_server_stops_even_if_its_work_does_not(model_file, notes):
    with serving(model_file, prelude=PRELUDE.format(notes=str(notes))) as server:
        client = send_named(server, "stuck")
        wait_until((notes / "stuck").exists)
        server.send_signal(signal.SIGTERM)
        assert client.getresponse().status == 503
        server.wait(60)
    assert "Traceback" not in "".join(server.log)
