"""Memory as tools in a LangGraph graph."""

import os
import sys

from langchain_core.messages import HumanMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

import hitherto

with hitherto.open("memory.hitherto") as db:
    tools = db.tools().functions
    model = ChatOpenAI(model=os.environ["HITHERTO_MODEL"]).bind_tools(tools)
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode(tools))
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", tools_condition)
    graph.add_edge("tools", "model")
    state = graph.compile().invoke({"messages": [HumanMessage(sys.stdin.read())]})
    print(state["messages"][-1].content)
