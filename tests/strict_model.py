"""A model on loopback that reasons, and refuses what the providers say that they refuse.

It calls `activate_skill` twice in its first reply to a request, `read_skill_resource` in its
second, and then says "done".
"""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CALLS = [
    [("activate_skill", {"name": "invoices"}), ("activate_skill", {"name": "quotes"})],
    [("read_skill_resource", {"name": "invoices", "path": "rates.md"})],
    [],
]
INPUT_TOKENS, OUTPUT_TOKENS = 100, 7


class Refusal(Exception):
    def __init__(self, message, status=400, headers=None):
        self.message, self.status, self.headers = message, status, headers or {}


def require(condition, message, status=400):
    if not condition:
        raise Refusal(message, status)


class StrictModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.protocols = {
            "/v1/messages": self.messages,
            "/v1/responses": self.responses,
            "/v1/chat/completions": self.completions,
        }
        # The path and the body of each request, and the refusals to give first.
        self.requests, self.refusals = [], []
        # Each reply, in the form in which it must come back.
        self.replies = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_calls(self):
        number = len(self.replies)
        return [(f"c{number}{at}", *it) for at, it in enumerate(CALLS[number % len(CALLS)])]

    def messages(self, body):
        self.check_thinking(body)
        calls = self.next_calls()
        thinking = {"type": "thinking", "thinking": "", "signature": sign(body, body["messages"])}
        blocks = [thinking, {"type": "text", "text": "wait " if calls else "done"}]
        for id, name, arguments in calls:
            blocks += [
                {"type": "redacted_thinking", "data": id},
                {"type": "tool_use", "id": id, "name": name, "input": arguments},
            ]
        self.replies.append(blocks)
        usage = {"input_tokens": 1, "cache_read_input_tokens": INPUT_TOKENS - 1, "output_tokens": 1}
        yield {"type": "message_start", "message": {"usage": usage}}
        for index, block in enumerate(blocks):
            yield from block_events(index, block)
        yield {"type": "message_delta", "delta": {}, "usage": {"output_tokens": OUTPUT_TOKENS}}
        yield {"type": "message_stop"}

    def check_thinking(self, body):
        messages = body["messages"]
        past = [(at, it["content"]) for at, it in enumerate(messages) if it["role"] == "assistant"]
        in_this_turn = len(self.replies) % len(CALLS)
        kept = [(at, blocks) for at, blocks in past if any(map(is_thinking, blocks))]
        require(len(kept) >= in_this_turn, "a tool loop needs its thinking blocks")
        unchanged = self.replies[len(self.replies) - len(kept) :]
        require([blocks for _, blocks in kept] == unchanged, "thinking blocks were modified")
        for at, blocks in kept:
            is_bound = blocks[0]["signature"] == sign(body, messages[:at])
            require(is_bound, "the block is bound to a different conversation")

    def responses(self, body):
        require(body["store"] is False and "reasoning" not in body, "an option nobody asked for")
        past = [item for reply in self.replies for item in reply]
        require([it for it in body["input"] if "id" in it] == past, "items were modified")
        calls, number = self.next_calls(), len(self.replies)
        reasoning = {"type": "reasoning", "id": f"r{number}", "summary": []}
        if "reasoning.encrypted_content" in body.get("include", []):
            reasoning["encrypted_content"] = f"secret{number}"
        items = [reasoning] + [
            {"type": "function_call", "id": id, "call_id": id, "name": name}
            | {"arguments": json.dumps(arguments)}
            for id, name, arguments in calls
        ]
        if not calls:
            content = [{"type": "output_text", "text": "done"}]
            items += [{"type": "message", "id": "m", "phase": "final_answer", "content": content}]
            yield {"type": "response.output_text.delta", "delta": "done"}
        require(all("encrypted_content" in it[0] for it in self.replies), "no such item", 404)
        self.replies.append(items)
        for index, item in enumerate(items):
            yield {"type": "response.output_item.done", "output_index": index, "item": item}
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
        response = {"id": "r", "model": "m", "status": "completed", "output": items, "usage": usage}
        yield {"type": "response.completed", "response": response}

    def completions(self, body):
        model = body["model"]
        require(model not in ("gpt-6-astra", "deployment"), "for tools, use /v1/responses")
        require(model != "strict" or "stream_options" not in body, "extra: stream_options", 422)
        past = [it for it in body["messages"] if it["role"] == "assistant"]
        require(past == self.replies, "reasoning or a signature is missing")
        calls = self.next_calls()
        reply = {"role": "assistant", "content": "" if calls else "done"}
        deltas = [dict(reply)]
        add_reasoning(model, reply, deltas)
        for index, (id, name, arguments) in enumerate(calls):
            text = json.dumps(arguments, separators=(",", ":"))
            call = {"id": id, "type": "function", "function": {"name": name, "arguments": text}}
            if model == "gemini":
                call["extra_content"] = {"google": {"thought_signature": id}}
                pieces = [call]
            else:
                start = call | {"index": index, "function": {"name": name, "arguments": text[:5]}}
                pieces = [start, {"index": index, "function": {"arguments": text[5:]}}]
            reply.setdefault("tool_calls", []).append(call)
            deltas += [{"tool_calls": [piece]} for piece in pieces]
        self.replies.append(reply)
        yield from ({"choices": [{"delta": delta}]} for delta in deltas)
        if body.get("stream_options") == {"include_usage": True}:
            usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
            yield {"choices": [], "usage": usage}
        yield "[DONE]"


def add_reasoning(model, reply, deltas):
    """Each server's own way."""
    if model == "deepseek":
        reply["reasoning_content"] = "let me see"
        deltas += [{"reasoning_content": it} for it in ("let me", " see", None)]
    elif model == "openrouter":
        detail = {"type": "reasoning.text", "index": 0}
        reply["reasoning_details"] = [detail | {"text": "let me see", "signature": "s"}]
        pieces = [{"text": "let me"}, {"text": " see"}, {"signature": "s"}]
        deltas += [{"reasoning_details": [detail | it]} for it in pieces]
    elif model == "magistral":
        thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "let me see"}]}
        said = [{"type": "text", "text": reply["content"]}] if reply["content"] else []
        reply["content"] = [thinking, *said]
        deltas.insert(0, {"content": [thinking]})


def is_thinking(block):
    return "thinking" in block["type"]


def sign(body, messages):
    """Of all that comes before a reply, but for the earlier thinking."""
    contents = [it["content"] for it in messages]
    contents = [
        it if isinstance(it, str) else [b for b in it if not is_thinking(b)] for it in contents
    ]
    prefix = json.dumps([body["system"], body["tools"], contents], sort_keys=True)
    return hashlib.sha256(prefix.encode()).hexdigest()


def block_events(index, block):
    start, deltas = block, []
    if block["type"] == "thinking":
        start, signature = block | {"signature": ""}, block["signature"]
        deltas = [{"signature": signature[:9]}, {"signature": signature[9:]}]
    elif block["type"] == "text":
        start, deltas = block | {"text": ""}, [{"text": block["text"]}]
    elif block["type"] == "tool_use":
        start, deltas = block | {"input": {}}, [{"partial_json": json.dumps(block["input"])}]
    yield {"type": "content_block_start", "index": index, "content_block": start}
    yield from ({"type": "content_block_delta", "index": index, "delta": it} for it in deltas)
    yield {"type": "content_block_stop", "index": index}


def frame(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append((self.path, body))
        status, headers = 200, {"content-type": "text/event-stream"}
        try:
            if self.server.refusals:
                raise self.server.refusals.pop(0)
            require(self.path in self.server.protocols, "no such path", 404)
            text = "".join(map(frame, self.server.protocols[self.path](body)))
        except Refusal as refusal:
            status, headers = refusal.status, refusal.headers
            text = json.dumps({"error": {"message": refusal.message}})
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
