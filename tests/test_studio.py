"""The studio's server, as a program calls it."""

import os
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from serving import ask, call, connect, fuzz, running, studio
from support import needs_posix, noise, parse_csv, wait_until, write_wav


@pytest.fixture(scope="module")
def server(indexed, tmp_path_factory):
    folder = shutil.copytree(indexed.folder, tmp_path_factory.mktemp("studio") / "wood")
    with studio(folder) as process:
        process.folder, process.project = folder, ask(process, "/v1/state")[1]["project"]
        process.recording = indexed.index.in_order[0].key
        yield process


def test_no_route_answers_without_the_token(server):
    paths = ask(server, "/openapi.json")[1]["paths"]
    routes = [(method, path) for path, own in paths.items() for method in own]
    assert len(routes) > 15
    for method, path in [*routes, ("get", "/openapi.json")]:
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Cookie": f"token={server.token}"}):
            address = re.sub(r"{\w+}", server.recording, path) + f"?token={server.token}"
            (connection := connect(server)).request(method.upper(), address, None, headers)
            assert connection.getresponse().status == 401, path


@pytest.mark.parametrize(
    "headers", [{"Host": "example.com"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}]
)
def test_another_origin_is_refused_even_with_the_token(server, headers):
    assert call(server, "/v1/state", Authorization=f"Bearer {server.token}", **headers)[0] == 403


def test_audio_is_served_by_id_and_never_by_path(server, indexed):
    sound = "/v1/recordings/{}/sound?start=0&end=1"
    assert ask(server, sound.format(server.recording))[1][:4] == b"RIFF"
    path = indexed.index.in_order[0].path
    for name in (path.name, str(path).replace("/", "%2F"), "..%2Flabels.csv"):
        assert ask(server, sound.format(name))[0] == 404
    assert ask(server, "/v1/results/..%2Flabels.csv")[0] in (404, 422)


def test_answers_from_two_tabs_at_once_are_all_kept(server):
    def answer(start):
        given = {"recording": server.recording, "start": start, "end": start + 1, "labels": ["@a"]}
        return ask(server, "/v1/answers", {"project": server.project, "answers": [given]})[0]

    with ThreadPoolExecutor(4) as tabs:
        assert set(tabs.map(answer, range(24))) == {200}
    rows = parse_csv((server.folder / "labels.csv").read_text())
    assert sorted(int(row["start"]) for row in rows if row["label"] == "'@a") == list(range(24))


@pytest.mark.parametrize(
    ("change", "status", "cause"),
    [
        ({"labels": ["a;b"]}, 422, "semicolon"),
        ({"labels": ["a", "b"]}, 422, "Switch to tags"),
        ({"start": 41, "end": 42}, 422, "must start before"),
        ({"recording": "other"}, 404, "no such recording"),
        ({"project": "other"}, 409, "another project"),
    ],
)
def test_a_wrong_answer_is_told_its_cause(server, change, status, cause):
    given = {"recording": server.recording, "start": 30, "end": 32, "labels": ["a"]} | change
    body = {"project": change.get("project", server.project), "answers": [given]}
    answered, reply = ask(server, "/v1/answers", body)
    assert (answered, cause in reply["detail"]) == (status, True)


def test_schemathesis_finds_no_server_error(server, tmp_path):
    """It is given real ids, or it would get no further than a 404. Jobs would only slow it down."""
    ids = f'recording = "{server.recording}"\n"body.project" = "{server.project}"\n'
    (tmp_path / "schemathesis.toml").write_text(f"[parameters]\n{ids}")
    options = ["--header", f"Authorization: Bearer {server.token}"]
    fuzz(server, tmp_path, *options, "--exclude-operation-id", "start_v1_jobs__kind__post")


def test_what_cannot_start_is_said_at_once_and_leaves_nothing(cli, card, tmp_path):
    for arguments, cause in {
        ("wood",): "no recordings at hand",
        ("wood", "missing"): "does not exist",
        ("wood", card, "--system", "xu2017"): "no vector to index",
        (card, card): "is no project",
    }.items():
        assert cause in cli("studio", *arguments).err
    assert not (tmp_path / "wood").exists()


@needs_posix
def test_the_browser_gets_a_ticket_that_serves_once(indexed, tmp_path):
    opener = (
        f"{sys.executable} -c \"import sys; open('{tmp_path}/link', 'w').write(sys.argv[1])\" %s"
    )
    env = os.environ | {"BROWSER": opener, "DISPLAY": ":0"}
    with running("studio", shutil.copytree(indexed.folder, tmp_path / "wood"), env=env) as server:
        wait_until(lambda: (tmp_path / "link").exists() and (tmp_path / "link").read_text())
        ticket = (tmp_path / "link").read_text().partition("#ticket=")[2]
        assert ticket != server.token
        replies = [call(server, "/v1/token", Authorization=f"Bearer {ticket}") for _ in range(2)]
        assert (replies[0], replies[1][0]) == ((200, {"token": server.token}), 401)


@needs_posix
def test_the_archive_can_be_used_while_a_job_runs_and_the_job_can_be_cancelled(wood, card):
    write_wav(card / "C_20240601_000000.wav", noise(4))
    os.mkfifo(card / "never-ending.wav")
    with studio(wood.folder) as server:
        assert ask(server, "/v1/excerpts", {"source": "suggested"})[1][0]["excerpts"]
        assert ask(server, "/v1/state")[1]["jobs"]["index"]["state"] == "running"
        ask(server, "/v1/jobs/index", method="DELETE")
        assert ask(server, "/v1/state")[1]["jobs"]["index"]["state"] == "cancelled"
        (card / "never-ending.wav").unlink()
        (card / "broken.wav").write_text("no audio")
        ask(server, "/v1/jobs/index", method="POST")
        wait_until(lambda: ask(server, "/v1/state")[1]["jobs"]["index"]["state"] != "running")
        state = ask(server, "/v1/state")[1]
        assert [each["name"] for each in state["archive"]["recorders"]] == ["A", "B", "C"]
        assert "broken.wav" in state["jobs"]["index"]["messages"][0]
