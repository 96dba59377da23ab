"""A model on loopback that records each request, and answers in four wire formats."""

import json
import threading
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    """A reply that calls a tool."""

    name: str
    arguments: dict
    # Codex groups some tools, such as those of one MCP server.
    namespace: str | None = None


class MockModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        # From the request as JSON text, to a text or a Call.
        self.reply = lambda _: "ok"
        self.prompt_tokens = 10
        threading.Thread(target=self.serve_forever, daemon=True).start()


def new_id():
    return f"id_{uuid.uuid4().hex}"


def responses_events(reply, tokens):
    usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
    if isinstance(reply, Call):
        item = {
            "type": "function_call",
            "call_id": new_id(),
            "name": reply.name,
            "namespace": reply.namespace,
            "arguments": json.dumps(reply.arguments),
        }
    else:
        content = [{"type": "output_text", "text": reply}]
        item = {"type": "message", "role": "assistant", "id": new_id(), "content": content}
    return [
        {"type": "response.created", "response": {"id": "r"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r", "usage": usage}},
    ]


def anthropic_events(reply, tokens):
    usage = {"input_tokens": tokens, "output_tokens": 1}
    message = {
        "id": new_id(),
        "type": "message",
        "role": "assistant",
        "model": "mock",
        "content": [],
        "usage": usage,
    }
    if isinstance(reply, Call):
        block = {"type": "tool_use", "id": new_id(), "name": reply.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
        stop = "tool_use"
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
        stop = "end_turn"
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def gemini_events(reply, tokens):
    if isinstance(reply, Call):
        part = {"functionCall": {"name": reply.name, "args": reply.arguments}}
    else:
        part = {"text": reply}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": tokens, "totalTokenCount": tokens}
    return [{"candidates": [candidate], "usageMetadata": usage, "totalTokens": 10}]


def chat_events(reply, tokens):
    if isinstance(reply, Call):
        function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
        call = {"index": 0, "id": new_id(), "type": "function", "function": function}
        delta, stop = {"role": "assistant", "tool_calls": [call]}, "tool_calls"
    else:
        delta, stop = {"role": "assistant", "content": reply}, "stop"
    choice = {"index": 0, "delta": delta, "finish_reason": stop}
    usage = {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}
    return [{"id": "c", "choices": [choice], "usage": usage}]


FORMATS = {
    "/responses": responses_events,
    "/messages": anthropic_events,
    "/completions": chat_events,
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(json.dumps(body, ensure_ascii=False))
        make = next((it for path, it in FORMATS.items() if path in self.path), gemini_events)
        events = make(self.server.reply(self.server.requests[-1]), self.server.prompt_tokens)
        streams = body.get("stream") or "alt=sse" in self.path
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        if not streams:
            self.wfile.write(json.dumps(events[0]).encode())
            return
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if make is chat_events:
            self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *_):
        pass
