"""A file server that fails in the ways that real ones do."""

from http.server import BaseHTTPRequestHandler


class Handler(BaseHTTPRequestHandler):
    """Answers each request in the next of the server's moods."""

    def do_GET(self):
        server, wanted = self.server, self.headers.get("Range")
        mood = server.moods.pop(0) if server.moods else "well"
        server.ranges.append(wanted)
        if isinstance(mood, int):
            self.send_response(mood)
            self.send_header("Retry-After", "77" if mood == 429 else "")
            self.end_headers()
            return
        start = int(wanted[6:-1]) if wanted and mood != "ignores range" else 0
        body = bytes(len(server.content)) if mood == "corrupts" else server.content[start:]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Range", f"bytes {start}-{len(server.content) - 1}/*")
        self.end_headers()
        self.wfile.write(body[:1000] if mood == "drops" else body)

    def log_message(self, *arguments):
        pass
