"""Memory as tools for OpenAI's function calling."""

import os
import sys
from typing import Any

from openai import OpenAI

import hitherto

with hitherto.open("memory.hitherto") as db:
    tools: Any = db.tools()
    messages: list[Any] = [{"role": "user", "content": sys.stdin.read()}]
    for _ in range(10):
        completion = OpenAI().chat.completions.create(
            model=os.environ["HITHERTO_MODEL"], messages=messages, tools=tools.definitions
        )
        messages.append(message := completion.choices[0].message)
        if not message.tool_calls:
            print(message.content)
            break
        for call in message.tool_calls:
            if call.type == "function":
                result = tools.call(call.function.name, call.function.arguments)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
