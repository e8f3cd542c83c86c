"""An OpenAI-compatible mock on loopback, for injecting faults."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

KEY = "sk-dummy-0123456789abcdef"


class Response(NamedTuple):
    body: str
    code: int = 200
    headers: tuple[tuple[str, str], ...] = ()


class Received(NamedTuple):
    body: dict
    authorization: str
    at: float

    @property
    def texts(self) -> dict[str, str]:
        return json.loads(self.body["messages"][1]["content"])


def completion(content, finish="stop", **message) -> Response:
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish}
    usage = {"prompt_tokens": 100, "completion_tokens": 5}
    return Response(json.dumps({"model": "mock-2025", "choices": [choice], "usage": usage}))


def error(code, message="failed", kind=None, **headers) -> Response:
    body = json.dumps({"error": {"message": message, "code": kind}})
    return Response(body, code, tuple((name.replace("_", "-"), value) for name, value in headers.items()))


def gemini_limit(period="Minute", limit=10, delay="0.2s") -> Response:
    """Gemini words every limit as a quota, sends no Retry-After, and wraps the error in a list."""
    message = f"You exceeded your current quota, please check your plan. Quota exceeded, limit: {limit}"
    details = [{"violations": [{"quotaId": f"GenerateRequestsPer{period}PerProject"}]}, {"retryDelay": delay}]
    fault = {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}
    return Response(json.dumps([{"error": fault}], indent=2), 429)


def label_of(texts) -> int:
    """What the mock thinks: everyone likes sport, which cosine cannot know."""
    return int(any(word in texts["item"] for word in ("football", "rugby", "sport")))


def sensible(request: Received) -> Response:
    return completion(json.dumps({"label": label_of(request.texts)}))


class Endpoint(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.received: list[Received] = []
        self.respond = sensible

    def script(self, *responses):
        """Give these responses in turn, and sensible ones after them."""
        left = iter(responses)
        self.respond = lambda request: next(left, None) or sensible(request)

    def take(self) -> list[str]:
        """Return the texts that were asked about since the last call."""
        asked, self.received = self.received, []
        return [json.dumps(request.texts) for request in asked]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        request = Received(body, self.headers["authorization"], time.monotonic())
        self.server.received.append(request)
        response = self.server.respond(request)
        with suppress(ConnectionError):  # the client timed out or was killed
            self.send_response(response.code)
            for name, value in (("content-type", "application/json"), *response.headers):
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(response.body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with Endpoint() as endpoint:
        threading.Thread(target=endpoint.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield endpoint
        finally:
            endpoint.shutdown()
