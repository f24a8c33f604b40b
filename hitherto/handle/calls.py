"""All of a handle's public calls together, which `aio` and the tools are built on."""

from hitherto.handle.answers import AnswerCalls
from hitherto.handle.graph import GraphCalls
from hitherto.handle.managing import ManagingCalls
from hitherto.handle.memory import MemoryCalls


class Calls(GraphCalls, MemoryCalls, ManagingCalls, AnswerCalls):
    """A `Database`, but for its `aio` and its `tools`."""
