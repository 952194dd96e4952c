import json
import os
import signal

import pytest
from serving import call, connect, form, fuzz, serving, start_upload
from support import LABELS, needs_posix, noise, wait_until, wav_bytes

from soundscene.audio.encode import write_audio


@pytest.fixture(scope="module")
def server(model_file):
    with serving(model_file, "--max-megabytes", "8", "--max-hours", "0.05") as process:
        yield process


def test_replies_equal_the_json_lines_outputs(server, cli, model_file, walk, monkeypatch):
    monkeypatch.chdir(walk.parent)
    for command in ("classify", "timeline"):
        lines = cli(command, model_file, walk.name, "--format", "jsonl").out.splitlines()
        status, reply = call(server, f"/v1/{command}", form(walk.read_bytes(), walk.name))
        assert status == 200
        for ours, line in zip(reply if command == "timeline" else [reply], lines, strict=True):
            assert ours == {key: pytest.approx(v, abs=1e-5) for key, v in json.loads(line).items()}
    assert call(server, "/v1/model")[1]["labels"] == list(LABELS)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (form(b""), 422, "is empty"),
        (form(b"plain text"), 422, "not audio"),
        (form(b"ffconcat version 1.0\nfile other.wav\n", "list.ffconcat"), 422, "not audio"),
        (b"--edge--\r\n", 422, 'named "file"'),
        (b"no parts", 400, "malformed"),
        (b"--edge\r\nno colon\r\n\r\n", 400, "malformed"),
        (form(b"sound")[:30], 422, 'named "file"'),
        (form(wav_bytes(noise(200, 1000), 1000)), 413, "limit of 0.05 h"),
    ],
    ids=["empty", "text", "playlist", "no file", "no parts", "header", "cut", "long"],
)
def test_a_bad_upload_is_told_its_cause(server, body, status, cause):
    answered, reply = call(server, "/v1/classify", body)
    assert (answered, cause in reply["detail"]) == (status, True)


def test_oversized_uploads_are_refused_however_they_come(server, tmp_path):
    assert start_upload(server, bytes(9 << 20), 0).getresponse().status == 413
    unannounced = iter([form(bytes(8 << 20))])
    assert call(server, "/v1/classify", unannounced)[0] == 413
    write_audio(tmp_path / "small.flac", 0 * noise(400, 8000), 8000)
    assert call(server, "/v1/timeline", form((tmp_path / "small.flac").read_bytes()))[0] == 413


@pytest.mark.parametrize(
    "headers", [{"Host": "example.com"}, {"Origin": "http://example.com"}, {"Origin": "null"}]
)
def test_a_foreign_host_or_origin_is_refused(server, headers):
    assert call(server, "/v1/model", **headers)[0] == 403


def test_any_other_address_gets_a_token(model_file, page):
    with serving(model_file, "--host", "0.0.0.0") as open_server:
        token = open_server.url.partition("#token=")[2]
        assert len(token) >= 32
        assert call(open_server, "/healthz")[0] == 200
        assert call(open_server, "/v1/model")[0] == 401
        assert call(open_server, "/v1/model", Authorization="Bearer wrong")[0] == 401
        assert call(open_server, "/v1/model", Authorization=f"Bearer {token}")[0] == 200
        page.goto(f"http://127.0.0.1:{open_server.port}/")
        page.fill("#token", token)
        page.press("#token", "Enter")
        page.wait_for_selector("#drop")


def test_a_server_for_a_proxy_gets_a_token(model_file):
    with serving(model_file, "--allow-host", "scenes.test") as proxied:
        bearer = "Bearer " + proxied.url.partition("#token=")[2]
        for host in ("scenes.test", "localhost"):
            assert call(proxied, "/v1/model", Host=host)[0] == 401
            assert call(proxied, "/v1/model", Host=host, Authorization=bearer)[0] == 200


@pytest.mark.parametrize(
    "header", ["Forwarded", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP", "Via"]
)
def test_without_a_token_nothing_is_served_through_a_proxy(server, header):
    status, reply = call(server, "/v1/model", **{header: "somebody"})
    assert (status, "--allow-host" in reply["detail"]) == (403, True)


@pytest.mark.parametrize("length", ["many", "-1", "1e3", "9" * 30, "0" * 5000], ids=len)
def test_a_malformed_length_is_the_clients_fault(server, length):
    connection = connect(server)
    connection.request("POST", "/v1/classify", b"", {"Content-Length": length})
    assert connection.getresponse().status in (400, 422)


@pytest.mark.parametrize("name", ["..", "/", "a/../b.wav", "\0", "雨.wav", "n" * 999], ids=len)
def test_a_files_name_is_only_text(server, name):
    status, reply = call(server, "/v1/analysis", form(wav_bytes(noise(1)), name))
    assert (status, reply["segments"][0]["file"]) == (200, name)


@pytest.mark.parametrize("query", ["hop=nan", "min_duration=1e308", "switch_penalty=1e308"])
def test_extreme_parameters_are_used_or_refused(server, query):
    assert call(server, f"/v1/analysis?{query}", form(wav_bytes(noise(5))))[0] in (200, 422)


@pytest.mark.parametrize("hours", ["inf", "nan"])
def test_a_limit_must_be_a_number(cli, model_file, hours):
    assert "--max-hours" in cli("serve", model_file, "--port", "0", "--max-hours", hours).err


@needs_posix
def test_a_busy_server_says_so_and_finishes_its_work_on_shutdown(model_file, walk, tmp_path):
    body, env = form(walk.read_bytes()), os.environ | {"TMPDIR": str(tmp_path)}
    with serving(model_file, "--max-requests", "1", env=env) as server:
        slow = start_upload(server, body, 2 << 20)
        wait_until(lambda: call(server, "/v1/classify", form(b""))[0] == 503)
        assert start_upload(server, body, 0).getresponse().getheader("Retry-After") == "2"
        server.send_signal(signal.SIGTERM)
        slow.send(body[2 << 20 :])
        assert slow.getresponse().status == 200
        server.wait(30)
    assert not [path for path in tmp_path.iterdir() if path.stat().st_size > 1 << 20]


def test_schemathesis_finds_no_server_error(server, tmp_path):
    fuzz(server, tmp_path)


def test_a_request_may_set_a_threshold(server, scenes):
    body = form((scenes / "rain/rain0.wav").read_bytes())
    assert call(server, "/v1/classify", body)[1]["label"] == "rain"
    assert call(server, "/v1/classify?threshold=rain=1", body)[1]["label"] == "(unknown)"
    assert call(server, "/v1/classify?threshold=high", body)[0] == 422
