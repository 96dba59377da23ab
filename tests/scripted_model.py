"""A model on loopback that plays a script, in OpenAI's and in Anthropic's wire format.

A step is a text, a `Call`, an HTTP status, or `CUT`. The last step repeats.
"""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from mock_model import anthropic_events, chat_events

CUT = "half a rep"


@dataclass
class Call:
    tool: str
    arguments: str


def call(tool, **arguments):
    return Call(tool, json.dumps(arguments))


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.steps = [], ["ok"]
        threading.Thread(target=self.serve_forever, daemon=True).start()


def anthropic(step):
    events = anthropic_events(step, 1)
    if isinstance(step, Call):
        events[1]["content_block"] = {"type": "tool_use", "id": "t", "name": step.tool, "input": {}}
        events[2]["delta"] = {"type": "input_json_delta", "partial_json": step.arguments}
    lines = [f"event: {it['type']}\ndata: {json.dumps(it)}\n\n" for it in events]
    return lines[:3] if step is CUT else lines


def openai(step):
    events = chat_events(step, 1)
    if isinstance(step, Call):
        function = {"name": step.tool, "arguments": step.arguments}
        events[0]["choices"][0]["delta"] = {
            "tool_calls": [{"index": 0, "id": "t", "function": function}]
        }
    return [f"data: {json.dumps(events[0])}\n\n", "" if step is CUT else "data: [DONE]\n\n"]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(self.rfile.read(int(self.headers["content-length"])).decode())
        steps = self.server.steps
        step = steps.pop(0) if len(steps) > 1 else steps[0]
        self.send_response(step if isinstance(step, int) else 200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("retry-after", "0")
        self.end_headers()
        if isinstance(step, int):
            key = self.headers["x-api-key"] or self.headers["authorization"]
            lines = [json.dumps({"error": {"message": f"no, for {key}"}})]
        else:
            lines = {"/v1/messages": anthropic, "/v1/chat/completions": openai}[self.path](step)
        self.wfile.write("".join(lines).encode())

    def log_message(self, *_):
        pass
