"""A model on loopback that records each request and answers "ok", in four wire formats."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class MockModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.reply = lambda _: "ok"
        self.prompt_tokens = 10
        threading.Thread(target=self.serve_forever, daemon=True).start()


def responses_events(text, tokens):
    usage = {"input_tokens": tokens, "output_tokens": 1, "total_tokens": tokens + 1}
    message = {
        "type": "message",
        "role": "assistant",
        "id": "m",
        "content": [{"type": "output_text", "text": text}],
    }
    return [
        {"type": "response.created", "response": {"id": "r"}},
        {"type": "response.output_item.done", "item": message},
        {"type": "response.completed", "response": {"id": "r", "usage": usage}},
    ]


def anthropic_events(text, tokens):
    usage = {"input_tokens": tokens, "output_tokens": 1}
    message = {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": "mock",
        "content": [],
        "usage": usage,
    }
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def gemini_events(text, tokens):
    candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": tokens, "totalTokenCount": tokens}
    return [{"candidates": [candidate], "usageMetadata": usage, "totalTokens": 10}]


def chat_events(text, _):
    return [
        {
            "id": "c",
            "choices": [
                {
                    "index": 0,
                    "delta": {"role": "assistant", "content": text},
                    "finish_reason": "stop",
                }
            ],
        }
    ]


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

    def log_message(self, *_):
        pass
