"""Memory as tools, and as the session, of an agent of the OpenAI Agents SDK."""

import asyncio
import os
import sys

from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool, set_tracing_disabled
from openai import AsyncOpenAI

import hitherto
from hitherto.frameworks.openai_agents import HithertoSession

set_tracing_disabled(True)
with hitherto.open("memory.hitherto") as db:
    model = OpenAIChatCompletionsModel(os.environ["HITHERTO_MODEL"], AsyncOpenAI())
    agent = Agent("assistant", model=model, tools=[function_tool(f) for f in db.tools().functions])
    session = HithertoSession("chat", db, speaker="Dana")
    print(asyncio.run(Runner.run(agent, sys.stdin.read(), session=session)).final_output)
