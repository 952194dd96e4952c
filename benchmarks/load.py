"""Sixteen clients send files to a server on this machine for a while."""

import http.client
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import psutil

CLIENTS = 16
# As long as the boundaries that requests and httpx make up.
BOUNDARY = "5f0c1e7a9b3d4268a1c7e90b4d2f6835"
HEAD = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="a.wav"\r\n\r\n'
TAIL = f"\r\n--{BOUNDARY}--\r\n"


def under_load(model, paths, seconds):
    """Files a second, failures, the slowest health check, and memory early and at the end."""
    command = [sys.executable, "-m", "soundscene", "serve", model, "--port", "0"]
    bodies = [HEAD.encode() + path.read_bytes() + TAIL.encode() for path in paths]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        port = int(re.search(r":(\d+)/", server.stderr.readline())[1])
        watcher = http.client.HTTPConnection("127.0.0.1", port)

        def ask(connection, *request):
            connection.request(*request)
            response = connection.getresponse()
            response.read()
            return response.status

        def client(_):
            connection, statuses = http.client.HTTPConnection("127.0.0.1", port), []
            headers = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}
            for body in cycle(bodies):
                if time.monotonic() > deadline:
                    return statuses
                statuses.append(ask(connection, "POST", "/v1/classify", body, headers))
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
        server.terminate()
    failures = sum(status != 200 for status in statuses)
    return len(statuses) / seconds, failures, max(waits), memory[len(memory) // 6], memory[-1]
