"""A stand-in for the hosts' models, on loopback.

It keeps what it is sent. It makes the tool calls of a script, one for each request, and then answers "done".
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def _anthropic(call, number):
    tokens = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "any", "content": [], "usage": tokens}
    yield {"type": "message_start", "message": message}
    if call:
        use = {"type": "tool_use", "id": f"toolu_{number}", "name": call[0], "input": {}}
        given = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        yield {"type": "content_block_start", "index": 0, "content_block": use}
        yield {"type": "content_block_delta", "index": 0, "delta": given}
    else:
        yield {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}
        yield {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "done"}}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": tokens}
    yield {"type": "message_stop"}


def _openai(call, number):
    """Codex reaches every tool from JavaScript."""
    answer = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
    if call:
        code = f"text(await tools.{call[0]}({json.dumps(call[1])}))"
        answer = {"type": "custom_tool_call", "call_id": f"call_{number}", "namespace": "functions"}
        answer |= {"name": "exec", "input": code}
    yield {"type": "response.output_item.done", "item": answer}
    yield {"type": "response.completed", "response": {"id": f"resp_{number}"}}


def _google(call, number):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "done"}
    yield {"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": [part]}}]}


_STREAMS = {"/messages": _anthropic, "/responses": _openai, ":streamGenerateContent": _google}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, path = self.rfile.read(int(self.headers["Content-Length"])), self.path.partition("?")[0]
        stream = next((stream for ending, stream in _STREAMS.items() if path.endswith(ending)), None)
        if stream is None:
            self.send_error(404)
            return
        requests, script = self.server.requests, self.server.script
        requests.append(request := json.loads(body))
        # A host also asks for titles and the like, and offers no tools then.
        has_tools = request.get("tools") or b'"additional_tools"' in body
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in stream(script.pop(0) if script and has_tools else None, len(requests)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """Yields the server, with its `requests` and its `script`. A call there is a tool's name and its arguments."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.requests, server.script = [], []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
