"""A scripted model API. Each main request takes the next reply; titles, summaries and the like take none."""

import itertools
import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SUMMARY = "<summary>Some work was done.</summary>"  # says nothing, so what survives a compaction is our doing
SNAPSHOT = "<state_snapshot>Some work was done.</state_snapshot>"


@dataclass
class Reply:
    text: str = ""
    tool: str = ""
    arguments: dict = field(default_factory=dict)
    tokens: int = 20_000  # of input, as reported
    limited_until: float = 0.0  # refuse with a usage limit instead, as Anthropic's API does


class ScriptedApi:
    def __init__(self, listener):
        self.requests = []  # the main ones, as JSON text
        self.summary_requests = []
        self._replies = deque()
        self._numbers = itertools.count(1)
        self._server = ThreadingHTTPServer(listener.getsockname(), _Handler, bind_and_activate=False)
        self._server.socket.close()
        self._server.socket, self._server.api = listener, self
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def script(self, *replies):
        self._replies.extend(replies)

    def close(self):
        self._server.shutdown()

    def answer(self, path, body):
        """A JSON object, or a list of them to stream."""
        if "count_tokens" in path or "countTokens" in path:
            return {"input_tokens": 1_000, "totalTokens": 1_000}
        if ":generateContent" in path:
            return _gemini(Reply(SNAPSHOT if "state_snapshot" in json.dumps(body) else "{}"), 0, body)[0]
        dialect = next((dialect for part, dialect in _DIALECTS.items() if part in path), None)
        if dialect is None:
            return None
        reply = self._next(body)
        return reply if reply.limited_until else dialect(reply, next(self._numbers), body)

    def _next(self, body):
        last = json.dumps((body.get("messages") or body.get("input") or [])[-2:])
        if "detailed summary of" in last or "CONTEXT CHECKPOINT COMPACTION" in last:
            self.summary_requests.append(json.dumps(body, ensure_ascii=False))
            return Reply(SUMMARY)
        if not body.get("tools") and "state_snapshot" in json.dumps(body):
            self.summary_requests.append(json.dumps(body, ensure_ascii=False))
            return Reply(SNAPSHOT, tokens=1_000)
        if not body.get("tools"):
            return Reply("Untitled")
        self.requests.append(json.dumps(body, ensure_ascii=False))
        return self._replies.popleft() if self._replies else Reply("The script has run out.")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        answer = self.server.api.answer(self.path, body)
        if answer is None:
            return self.send_error(404)
        if isinstance(answer, Reply):
            return self._refuse(answer.limited_until)
        streamed = isinstance(answer, list)
        data = ("".join(map(_event, answer)) if streamed else json.dumps(answer)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        return self.wfile.write(data)

    def _refuse(self, until):
        data = json.dumps({"type": "error", "error": {"type": "rate_limit_error", "message": "Usage limit reached"}})
        self.send_response(429)
        self.send_header("x-should-retry", "false")
        self.send_header("anthropic-ratelimit-unified-status", "rejected")
        self.send_header("anthropic-ratelimit-unified-representative-claim", "five_hour")
        self.send_header("anthropic-ratelimit-unified-reset", str(int(until)))
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data.encode())

    def log_message(self, *_):
        pass


def _event(item):
    if isinstance(item, str):
        return f"data: {item}\n\n"
    name = f"event: {item['type']}\n" if "type" in item else ""
    return f"{name}data: {json.dumps(item)}\n\n"


def _anthropic(reply, number, body):
    usage = {"input_tokens": 5, "cache_read_input_tokens": reply.tokens - 5, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": body["model"], "usage": usage}
    blocks = []
    if reply.text:
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}))
    if reply.tool:
        call = {"type": "tool_use", "id": f"toolu_{number}", "name": reply.tool, "input": {}}
        blocks.append((call, {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}))
    events = [{"type": "message_start", "message": {**message, "content": []}}]
    for index, (block, delta) in enumerate(blocks):
        events += [
            {"type": "content_block_start", "index": index, "content_block": block},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    stop = {"stop_reason": "tool_use" if reply.tool else "end_turn"}
    return [*events, {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 20}}, {"type": "message_stop"}]


def _responses(reply, number, body):
    items = []
    if reply.text:
        content = [{"type": "output_text", "text": reply.text}]
        items.append({"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content})
    if reply.tool:
        arguments = json.dumps(reply.arguments)
        items.append({"type": "function_call", "call_id": f"call_{number}", "name": reply.tool, "arguments": arguments})
    usage = {"input_tokens": reply.tokens, "output_tokens": 0, "total_tokens": reply.tokens}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
    ]


def _gemini(reply, number, body):
    parts = [{"text": reply.text}] if reply.text else []
    if reply.tool:
        parts.append({"functionCall": {"name": reply.tool, "args": reply.arguments}})
    usage = {"promptTokenCount": reply.tokens, "candidatesTokenCount": 0, "totalTokenCount": reply.tokens}
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP", "index": 0}
    return [{"candidates": [candidate], "usageMetadata": usage}]


def _chat(reply, number, body):
    delta = {"role": "assistant", "content": reply.text}
    if reply.tool:
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        delta["tool_calls"] = [{"index": 0, "id": f"call_{number}", "type": "function", "function": function}]
    head = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 0, "model": body["model"]}
    finish = "tool_calls" if reply.tool else "stop"
    usage = {"prompt_tokens": reply.tokens, "completion_tokens": 0, "total_tokens": reply.tokens}
    if not body.get("stream"):
        choice = {"index": 0, "message": delta, "finish_reason": finish}
        return {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
    return [
        {**head, "choices": [{"index": 0, "delta": delta}]},
        {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
        {**head, "choices": [], "usage": usage},
        "[DONE]",
    ]


_DIALECTS = {"/messages": _anthropic, "/responses": _responses, ":streamGenerate": _gemini, "/chat/completions": _chat}
