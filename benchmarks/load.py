"""Send files to a server on this machine: one alone, or many from sixteen clients."""

import http.client
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle

import psutil
from timing import best_of

CLIENTS = 16
# As long as the boundaries that requests and httpx make up.
BOUNDARY = "5f0c1e7a9b3d4268a1c7e90b4d2f6835"
HEAD = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="a.wav"\r\n\r\n'
TAIL = f"\r\n--{BOUNDARY}--\r\n"


HEADERS = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}


@contextmanager
def serving(model):
    command = [
        sys.executable,
        "-m",
        "soundscene",
        "serve",
        model,
        "--port",
        "0",
        "--max-hours",
        "24",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server, int(re.search(r":(\d+)/", server.stderr.readline())[1])
        finally:
            server.terminate()


def ask(connection, *request):
    connection.request(*request)
    response = connection.getresponse()
    response.read()
    return response.status


def one_upload(model, route, path):
    body = HEAD.encode() + path.read_bytes() + TAIL.encode()
    with serving(model) as (_, port):
        connection = http.client.HTTPConnection("127.0.0.1", port)

        def send():
            assert ask(connection, "POST", f"/v1/{route}", body, HEADERS) == 200

        return best_of(send, 20 if len(body) < 1 << 20 else 1)


def under_load(model, paths, seconds):
    """Files a second, failures, the slowest health check, and memory early and at the end."""
    bodies = [HEAD.encode() + path.read_bytes() + TAIL.encode() for path in paths]
    with serving(model) as (server, port):
        watcher = http.client.HTTPConnection("127.0.0.1", port)

        def client(_):
            connection, statuses = http.client.HTTPConnection("127.0.0.1", port), []
            for body in cycle(bodies):
                if time.monotonic() > deadline:
                    return statuses
                statuses.append(ask(connection, "POST", "/v1/classify", body, HEADERS))
            return statuses

        ask(watcher, "GET", "/healthz")
        deadline, waits, memory = time.monotonic() + seconds, [], []
        with ThreadPoolExecutor(CLIENTS) as pool:
            running = pool.map(client, range(CLIENTS))
            while (started := time.monotonic()) < deadline:
                ask(watcher, "GET", "/healthz")
                waits.append(time.monotonic() - started)
                memory.append(psutil.Process(server.pid).memory_info().rss >> 20)
                time.sleep(0.2)
            statuses = [status for own in running for status in own]
    failures = sum(status != 200 for status in statuses)
    return len(statuses) / seconds, failures, max(waits), memory[len(memory) // 6], memory[-1]
