"""A chat service for many users, each of whom can list, correct and delete what it remembers.

    export CHAT_STORE=postgresql://localhost/chat CHAT_PASSWORDS='{"Dana": "a long password"}'
    export HITHERTO_MODEL=gpt-4o-mini
    uvicorn --app-dir examples/chat_service app:app --workers 2
    curl -u 'Dana:a long password' localhost:8000/chat --json '{"text": "I live in Oslo."}'

Each user has a space. Any worker can take any request, and finishes what another has left.
What is deleted is gone from every answer at once; `hitherto compact` then destroys its bytes.
"""

import json
import os
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Annotated, Any, Literal, NamedTuple

from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBasic, HTTPBasicCredentials
from openai import OpenAI
from pydantic import BaseModel, Field

import hitherto

PASSWORDS: dict[str, str] = json.loads(os.environ["CHAT_PASSWORDS"])
STATUS = {hitherto.NotFoundError: 404, hitherto.StoreError: 503, hitherto.ModelError: 502}


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    with hitherto.open(os.environ["CHAT_STORE"], background=True) as db, OpenAI() as client:
        app.state.db, app.state.client = db, client
        yield


app = FastAPI(lifespan=lifespan)


class User(NamedTuple):
    name: str
    memory: hitherto.Database


class Text(BaseModel):
    text: str = Field(min_length=1, max_length=10_000)


class Line(Text):
    role: Literal["user", "assistant"]


class Turn(Text):
    conversation: str = "main"
    app: str = "web"
    earlier: list[Line] = Field([], max_length=20)
    """The client keeps the transcript, so no stored reply can repeat what a user has deleted."""


def signed_in(given: Annotated[HTTPBasicCredentials, Depends(HTTPBasic())]) -> User:
    password = PASSWORDS.get(given.username)
    if password is None or not secrets.compare_digest(password.encode(), given.password.encode()):
        raise HTTPException(401, "wrong name or password", {"WWW-Authenticate": "Basic"})
    return User(given.username, app.state.db.space(given.username))


SignedIn = Annotated[User, Depends(signed_in)]


@app.post("/chat")
def chat(turn: Turn, user: SignedIn) -> dict[str, str]:
    """Reply with what is remembered, and remember the turn in the background."""
    memory = user.memory
    profile = memory.profile(user.name, max_tokens=300)
    found = memory.recall(turn.text, asked_by=user.name, max_tokens=700)
    completion = app.state.client.chat.completions.create(
        model=os.environ["HITHERTO_MODEL"],
        messages=[
            {"role": "system", "content": f"Be helpful.\n\n{profile.context}\n\n{found.context}"},
            *({"role": line.role, "content": line.text} for line in turn.earlier),
            {"role": "user", "content": turn.text},
        ],
    )
    stored = memory.remember(
        turn.text,
        speaker=user.name,
        conversation=turn.conversation,
        metadata={"app": turn.app},
        wait=False,
    )
    return {"id": stored.id, "reply": completion.choices[0].message.content or ""}


@app.get("/memories")
def memories(user: SignedIn, offset: int = 0, app: str | None = None) -> dict[str, Any]:
    """What is believed about the user, and a page of what they have said, in any app or one."""
    where = {"app": app} if app else None
    facts = user.memory.profile(user.name, where=where).hits
    messages = user.memory.messages(where=where, limit=50, offset=offset)
    return {
        "facts": [{"text": fact.text, "from": fact.sources} for fact in facts],
        "messages": [{"id": m.id, "text": m.text, "at": str(m.at)} for m in messages],
        "pending": user.memory.pending(),
    }


@app.put("/memories/{id}", status_code=204)
def correct(id: str, new: Text, user: SignedIn) -> None:
    """Put a message right. Its old facts go at once, and its new ones soon follow."""
    user.memory.revise(id, new.text, wait=False)


@app.delete("/memories/{id}", status_code=204)
def delete(id: str, user: SignedIn) -> None:
    """Destroy a message, and all that was drawn from it."""
    user.memory.run("erase #$id deferred", id=id)


@app.delete("/memories", status_code=204)
def delete_all(user: SignedIn) -> None:
    """Destroy all that is remembered about the user."""
    with suppress(hitherto.NotFoundError):  # there was nothing
        user.memory.run("erase space $name deferred", name=user.name)


@app.exception_handler(hitherto.Error)
def failure(_: Request, error: hitherto.Error) -> JSONResponse:
    status = next((code for kind, code in STATUS.items() if isinstance(error, kind)), 400)
    return JSONResponse({"detail": error.message}, status)
