"""Start a server on a free port of this machine, and call it."""

import http.client
import json
import re
import subprocess
import sys
from contextlib import contextmanager

FORM = {"Content-Type": "multipart/form-data; boundary=edge"}


@contextmanager
def serving(model_file, *options, env=None, prelude=""):
    """`prelude` is Python code that the server's process runs first."""
    program = f"{prelude}\nfrom soundscene.cli import main\nmain()"
    arguments = [sys.executable, "-c", program, "serve", model_file, "--port", "0", *options]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, env=env) as process:
        process.url = re.search(r"http\S+", process.stderr.readline())[0]
        process.port = int(re.search(r":(\d+)/", process.url)[1])
        try:
            yield process
        finally:
            process.terminate()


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
