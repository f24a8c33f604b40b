"""Memory as tools for a Pydantic AI agent."""

import os
import sys

from pydantic_ai import Agent

import hitherto

with hitherto.open("memory.hitherto") as db:
    agent = Agent(f"openai-chat:{os.environ['HITHERTO_MODEL']}", tools=db.tools().functions)
    print(agent.run_sync(sys.stdin.read()).output)
