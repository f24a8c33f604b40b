"""`examples/chat_service`, as two worker processes on PostgreSQL, with a scripted model."""

import base64
import json
import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from helpers import ROOT, until
from models import KEY, said, says, shown

PASSWORDS = {"Dana": "one", "Bo": "two"}


def scripted(request):
    """Extracts where someone lives. In a chat, it says all that it has been shown."""
    if "response_format" not in request:
        return " ".join(message["content"] for message in request["messages"][:-1])
    cities = re.findall(r"live in (\w+)", shown(request)["message"]["text"])
    return says(*(said("I", "lives_in", city) for city in cities))


class Worker:
    def __init__(self, process, port):
        self.process, self.port = process, port

    def __call__(self, user, line, password=None, **body):
        method, path = line.split()
        secret = base64.b64encode(f"{user}:{password or PASSWORDS[user]}".encode()).decode()
        headers = {"Authorization": f"Basic {secret}", "Content-Type": "application/json"}
        url, data = f"http://127.0.0.1:{self.port}{path}", json.dumps(body).encode()
        try:
            with urlopen(Request(url, data if body else None, headers, method=method)) as reply:
                return json.loads(reply.read() or "204")
        except HTTPError as error:
            return error.code

    def facts(self, user):
        until(lambda: not self(user, "GET /memories")["pending"], 60)
        return [fact["text"] for fact in self(user, "GET /memories")["facts"]]


@contextmanager
def worker(url):
    settings = {"CHAT_STORE": url, "CHAT_PASSWORDS": json.dumps(PASSWORDS), "OPENAI_API_KEY": KEY}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        line = [sys.executable, "-m", "uvicorn", "--fd", str(listener.fileno()), "app:app"]
        folder, kept = ROOT / "examples/chat_service", [listener.fileno()]
        with subprocess.Popen(
            line, cwd=folder, env=os.environ | settings, pass_fds=kept
        ) as process:
            try:
                yield Worker(process, listener.getsockname()[1])
            finally:
                process.kill()


def test_users_list_correct_and_delete_what_is_remembered(url, named_model):
    named_model.always = scripted
    with ExitStack() as stack:
        one, two = (stack.enter_context(worker(url)) for _ in range(2))
        home = one("Dana", "POST /chat", text="I live in Oslo.")["id"]
        two("Bo", "POST /chat", text="I live in Lima.")
        assert (two.facts("Dana"), one.facts("Bo")) == (
            ["Dana lives in Oslo"],
            ["Bo lives in Lima"],
        )

        def reply(by):
            return by("Dana", "POST /chat", text="Where is my home?")["reply"]

        assert "Dana lives in Oslo" in (text := reply(two)) and "Lima" not in text
        listed = one("Dana", "GET /memories")["messages"]
        assert [message["text"] for message in listed] == ["I live in Oslo.", "Where is my home?"]
        assert not one("Dana", "GET /memories?app=phone")["facts"]
        assert one("Dana", "GET /memories", password="two") == 401
        assert one("Bo", f"PUT /memories/{home}", text="Mine.") == 404
        assert one("Bo", f"DELETE /memories/{home}") == 404

        assert two("Dana", f"PUT /memories/{home}", text="I live in Bergen.") == 204
        assert one.facts("Dana") == ["Dana lives in Bergen"]
        assert "Bergen" in (text := reply(one)) and "Oslo" not in text

        assert one("Dana", f"DELETE /memories/{home}") == 204
        assert two.facts("Dana") == [] and "Bergen" not in reply(two)
        assert two("Dana", "DELETE /memories") == one("Dana", "DELETE /memories") == 204
        assert one("Dana", "GET /memories") == {"facts": [], "messages": [], "pending": []}
        assert one.facts("Bo") == ["Bo lives in Lima"]

        asked, is_dead = threading.Event(), threading.Event()

        def stuck(request):
            if "response_format" in request and "Rome" in shown(request)["message"]["text"]:
                asked.set()
                is_dead.wait(30)
            return scripted(request)

        named_model.always = stuck
        one("Bo", "POST /chat", text="Now I live in Rome.")
        assert asked.wait(30)
        one.process.kill()
        is_dead.set()
        assert two.facts("Bo") == ["Bo lives in Rome"]
