"""A stand-in for the hosts' models, on loopback. It keeps what it is sent, and answers each request with "done"."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def _anthropic():
    tokens = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "any", "content": [], "usage": tokens}
    yield {"type": "message_start", "message": message}
    yield {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "done"}}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": tokens}
    yield {"type": "message_stop"}


def _openai():
    answer = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
    yield {"type": "response.output_item.done", "item": answer}
    yield {"type": "response.completed", "response": {"id": "resp_1"}}


def _google():
    yield {"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": [{"text": "done"}]}}]}


_STREAMS = {"/messages": _anthropic, "/responses": _openai, ":streamGenerateContent": _google}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, path = self.rfile.read(int(self.headers["Content-Length"])), self.path.partition("?")[0]
        stream = next((stream for ending, stream in _STREAMS.items() if path.endswith(ending)), None)
        if stream is None:
            self.send_error(404)
            return
        self.server.requests.append(json.loads(body))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in stream():
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """Yields the address, and the list that the requests go into."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", server.requests
        server.shutdown()
