"""Serves a folder on loopback: static files, and git's smart HTTP for paths with `.git/`."""

import os
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class Web(ThreadingHTTPServer):
    def __init__(self, folder, port=0):
        super().__init__(("127.0.0.1", port), partial(Handler, directory=str(folder)))
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.git_bytes = self.git_requests = 0
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.git() if ".git/" in self.path else super().do_GET()

    def do_POST(self):
        self.git()

    def git(self):
        path, _, query = self.path.partition("?")
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": self.directory,
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("git-protocol", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("content-encoding", ""),
            "CONTENT_TYPE": self.headers.get("content-type", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        request = self.rfile.read(int(self.headers.get("content-length", 0)))
        command = ["git", "-c", "uploadpack.allowFilter=true", "http-backend"]
        answer = subprocess.run(command, input=request, env=env, capture_output=True).stdout
        self.server.git_bytes += len(answer)
        self.server.git_requests += 1
        status = answer[8:11] if answer.startswith(b"Status: ") else b"200"
        self.wfile.write(b"HTTP/1.0 " + status + b" \r\n" + answer)

    def log_message(self, *_):
        pass
