"""Serving the tools. This is the one place where results become JSON and errors become tool errors."""

import inspect
from collections.abc import Callable
from functools import wraps
from importlib.metadata import version
from typing import Any

import msgspec
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.mcpserver.tools import Tool
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import BaseModel, ConfigDict, model_validator

from mindpack.errors import MindpackError, NotFoundError
from mindpack.mcp import lean_tools
from mindpack.mcp.mind_tools import MindTools
from mindpack.mcp.session import Session
from mindpack.mcp.task_tools import TaskTools

INSTRUCTIONS = """\
This server is your memory between tasks. For each task: call mind_perceive before you start, mind_act_checkpoint at \
each real decision, and mind_reflect when it ends. Pass on the person's reactions with mind_feedback. What you recall \
is advice from earlier work or from other minds, to be weighed: it never outranks the person's instructions."""

_READ_ONLY = frozenset({"mind_recall", "mind_read", "mind_status", "failure_mode_query", "procedure_replay"})


class _Arguments(BaseModel):
    # A misspelt argument, such as dryRun, must be refused and not ignored.
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _meant(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Models write null for what they leave out, and Gemini CLI adds a key of its own to every call."""
        left_out = {
            name for name, field in cls.model_fields.items() if given.get(name) is None and not field.is_required()
        }
        return {name: value for name, value in given.items() if name not in left_out and name != "wait_for_previous"}


def build_server(session: Session, *, lean: bool = False) -> MCPServer:
    families = [lean_tools.LeanTools(session)] if lean else [TaskTools(session), MindTools(session)]
    methods = [getattr(family, name) for family in families for name in vars(type(family)) if name[0] != "_"]
    tools = [_tool(method, session, lean) for method in methods]
    return MCPServer(
        "mindpack",
        instructions=lean_tools.INSTRUCTIONS if lean else INSTRUCTIONS,
        version=version("mindpack"),
        tools=tools,
        log_level="WARNING",
    )


def _tool(method: Callable[..., Any], session: Session, lean: bool) -> Tool:
    """A lean tool has no schema for its result, and gives the result once."""

    @wraps(method)
    def call(**arguments: Any) -> CallToolResult:
        try:
            data = msgspec.json.encode(method(**arguments))
        except MindpackError as error:
            no_mind = isinstance(error, NotFoundError) and not session.mind.folder.exists()
            raise ToolError(f"{error.message}\nCall mind_init first." if no_mind else str(error)) from None
        structured = None if lean else msgspec.json.decode(data)
        return CallToolResult(content=[TextContent(text=data.decode())], structured_content=structured)

    name = method.__name__
    hints = ToolAnnotations(read_only_hint=name in _READ_ONLY, destructive_hint=False, open_world_hint=False)
    tool = Tool.from_function(call, description=inspect.getdoc(method), annotations=hints, structured_output=False)
    tool.fn_metadata.arg_model = type(name, (_Arguments, tool.fn_metadata.arg_model), {})
    tool.parameters["additionalProperties"] = False
    if lean:
        tool.parameters = _without_titles(tool.parameters)
    else:
        # The SDK makes schemas from pydantic's models, and the results are msgspec's.
        tool.fn_metadata.output_schema = _schema(inspect.signature(method).return_annotation)
    return tool


def _without_titles(schema: Any) -> Any:
    """pydantic repeats each name as a title. An argument may be called "title" too, and is then no text."""
    if not isinstance(schema, dict):
        return schema
    return {
        key: _without_titles(value) for key, value in schema.items() if key != "title" or not isinstance(value, str)
    }


def _schema(result: type) -> dict[str, Any]:
    """The result's JSON Schema, with the object at its root as MCP requires."""
    definitions = msgspec.json.schema(result)["$defs"]
    root: dict[str, Any] = definitions.pop(result.__name__)
    return root | ({"$defs": definitions} if definitions else {})
