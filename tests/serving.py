"""Start a server on a free port of this machine, and call it."""

import http.client
import json
import re
import subprocess
import sys
from contextlib import contextmanager
from threading import Thread

LINK = re.compile(r"http://\S+")
FORM = {"Content-Type": "multipart/form-data; boundary=edge"}


@contextmanager
def running(*command, env=None, prelude=""):
    """`prelude` is Python code that the server's process runs first."""
    program = f"{prelude}\nfrom soundscene.cli import main\nmain()"
    port = [] if "--port" in command else ["--port", "0"]
    arguments = [sys.executable, "-c", program, *command, *port]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, env=env) as process:
        process.url = next(found[0] for line in process.stderr if (found := LINK.search(line)))
        process.port = int(re.search(r":(\d+)/", process.url)[1])
        process.origin, _, process.token = process.url.partition("#token=")
        process.log = []
        reader = Thread(target=process.log.extend, args=[process.stderr], daemon=True)
        reader.start()
        try:
            yield process
        finally:
            process.terminate()
            reader.join(30)


def serving(model_file, *options, **more):
    return running("serve", model_file, *options, **more)


def studio(*arguments, **more):
    return running("studio", *arguments, "--no-browser", **more)


def fuzz(server, folder, *options):
    """Every error is answered without a 500, so the log has to be clean too."""
    arguments = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.origin}openapi.json"]
    arguments += ["--checks", "not_a_server_error,response_schema_conformance", *options]
    arguments += ["--max-examples", "15", "--seed", "1", "--phases", "coverage,fuzzing"]
    finished = subprocess.run(arguments, cwd=folder, capture_output=True, text=True)
    assert (finished.returncode, "passed" in finished.stdout) == (0, True), finished.stdout
    assert "Please report it" not in (log := "".join(server.log)), log


def ask(server, path, body=None, method=None):
    """With the token. Gives the status, and the reply's JSON or else its bytes."""
    headers = {"Authorization": f"Bearer {server.token}", "Content-Type": "application/json"}
    connection, text = connect(server), body and json.dumps(body)
    connection.request(method or ("POST" if body else "GET"), path, text, headers)
    response = connection.getresponse()
    is_json, content = "json" in response.getheader("Content-Type", ""), response.read()
    return response.status, json.loads(content) if is_json and content else content


def form(content, name="clip.wav"):
    head = f'--edge\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
    return head.encode() + content + b"\r\n--edge--\r\n"


def connect(server):
    return http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)


def call(server, path, body=None, **headers):
    connection = connect(server)
    connection.request("GET" if body is None else "POST", path, body, FORM | headers)
    response = connection.getresponse()
    return response.status, json.loads(response.read())


def start_upload(server, body, sent, path="/v1/classify"):
    connection = connect(server)
    connection.request("POST", path, body[:sent], FORM | {"Content-Length": len(body)})
    return connection
