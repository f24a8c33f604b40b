"""Scripted models: an OpenAI-compatible server on loopback, and the parts of its replies."""

import asyncio
import json
import threading
import zlib
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import numpy as np

import hitherto

KEY = "sk-test-0123456789abcdef"


class Raw(NamedTuple):
    """A whole HTTP response, where a plain reply would be a completion's content."""

    status: int
    body: object


def completion(content, finish_reason="stop", **message):
    message |= {"role": "assistant", "content": content}
    choice = {"index": 0, "finish_reason": finish_reason, "message": message}
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    head = {"id": "1", "object": "chat.completion", "created": 1, "model": "scripted"}
    return Raw(200, head | {"choices": [choice], "usage": usage})


def calls_tool(name, /, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {"id": f"call-{zlib.crc32(repr(function).encode())}", "type": "function"}
    return completion(None, "tool_calls", tool_calls=[call | {"function": function}])


def failure(status, message="no"):
    return Raw(status, {"error": {"message": message}})


class Endpoint(ThreadingHTTPServer):
    """Answers with `replies` in turn, and then with `always`. A function is given the request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies, self.always, self.requests = deque(), failure(400, "no reply is left"), []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def llm(self, *replies, **options):
        self.replies += replies
        return hitherto.LLM("scripted", self.url, KEY, **{"max_retries": 0} | options)

    def run_agent(self, prompt, tools=(), session=None):
        """One run of an agent of the OpenAI Agents SDK, whose model is this."""
        import agents
        import openai

        async def run():
            async with openai.AsyncOpenAI(base_url=self.url, api_key=KEY) as client:
                model = agents.OpenAIChatCompletionsModel("scripted", client)
                agent = agents.Agent("agent", model=model, tools=list(tools))
                return await agents.Runner.run(agent, prompt, session=session)

        agents.set_tracing_disabled(True)
        return asyncio.run(run())

    def answer(self, request):
        if "input" in request:
            rows = bag_of_words(request["input"]).tolist()
            return Raw(200, {"data": [{"index": n, "embedding": r} for n, r in enumerate(rows)]})
        self.requests.append(request)
        reply = self.replies.popleft() if self.replies else self.always
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Raw):
            return reply
        return completion(reply if isinstance(reply, str) else json.dumps(reply))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, body = self.server.answer(request)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


def shown(request):
    """The data of a request, whether to the server or to a `ScriptedLLM`."""
    messages = request["messages"] if isinstance(request, dict) else request.messages
    return json.loads(messages[1]["content"])


def fact(quote, predicate, roles, **more):
    return {"quote": quote, "says": {"predicate": predicate, "roles": roles}} | more


def own(quote, label, kind="fact", **more):
    return {"quote": quote, "says": {"label": label, "kind": kind}} | more


def said(subject, predicate, object="", **more):
    """A statement in the form that a model is asked for."""
    return {"subject": subject, "predicate": predicate, "object": object} | more


def changed(known, quote, how="ended", when=""):
    """A change to the known statement that has some words, which `replying` turns into a number."""
    return {"known": known, "quote": quote, "how": how, "when": when}


def replying(*items, **more):
    """A reply of statements and changes. It fails unless what it changes has been shown."""

    def reply(request):
        known = shown(request)["known"]
        changes = []
        for change in (item for item in items if "known" in item):
            [number] = [n for n, text in known.items() if change["known"] in text]
            changes.append(change | {"known": int(number)})
        return says(*(item for item in items if "known" not in item), changes=changes, **more)

    return reply


def says(*statements, **more):
    return {"statements": list(statements)} | more


def bag_of_words(texts, size=64):
    vectors = np.zeros((len(texts), size))
    for row, text in zip(vectors, texts, strict=True):
        for word in text.lower().replace(".", " ").replace("?", " ").split():
            row += np.random.default_rng(zlib.crc32(word.encode())).normal(size=size)
    return vectors
