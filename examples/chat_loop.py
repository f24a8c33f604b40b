"""The loop of an agent with a memory: recall, respond, remember."""

import os
import sys

from openai import OpenAI

import hitherto

with hitherto.open("memory.hitherto") as db:
    for line in sys.stdin:
        found = db.recall(line, max_tokens=1000)
        completion = OpenAI().chat.completions.create(
            model=os.environ["HITHERTO_MODEL"],
            messages=[
                {"role": "system", "content": f"Be helpful.\n\n{found.context}"},
                {"role": "user", "content": line},
            ],
        )
        print(reply := completion.choices[0].message.content or "")
        db.remember(line, conversation="example", wait=False)
        db.remember(reply, conversation="example", role="assistant")
    db.flush()
