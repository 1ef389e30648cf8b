"""The parts of Claude Code's records that are read. The rest, most of a file, is skipped without decoding."""

from typing import Any

from msgspec import Raw, Struct, json


class Counts(Struct, gc=False):
    type: str = ""
    input_tokens: int = 0
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    output_tokens: int = 0
    iterations: "list[Counts] | None" = None


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    thinking: str = ""
    id: str = ""
    name: str = ""
    input: Raw = Raw()
    tool_use_id: str = ""
    content: "str | list[Block] | None" = None
    is_error: bool | None = None


class Message(Struct, gc=False):
    id: str = ""
    model: str = ""
    content: str | list[Block] = ""
    stop_reason: str | None = None
    usage: Counts | None = None


class Attachment(Struct, gc=False, rename="camel"):
    type: str = ""
    command_mode: str = ""
    prompt: str | list[Block] = ""
    origin: Any = None
    is_meta: bool | None = None
    identity: Any = None
    hook_event: str = ""
    condition: Any = None
    met: Any = None
    failed: Any = None
    content: Any = None


class RequestShape(Struct, gc=False):
    system: Raw = Raw()
    tools: Raw = Raw()


class Record(Struct, gc=False, rename="camel"):
    type: str = ""
    subtype: str = ""
    uuid: str = ""
    parent_uuid: str | None = None
    is_sidechain: bool = False
    timestamp: str = ""
    cwd: str = ""
    version: str = ""
    git_branch: str | None = None
    entrypoint: str = ""
    permission_mode: str = ""
    message: Message | None = None
    requested_model: str = ""
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    error: Any = None
    api_error: Any = None
    error_details: Any = None
    origin: Any = None
    turn_position: Any = None
    plan_content: str = ""
    tool_use_result: Raw = Raw()
    tool_denial_kind: str | None = None
    attachment: Attachment | None = None
    rendered: Any = None
    compact_metadata: Any = None
    microcompact_metadata: Any = None
    model_usage: Any = None
    shape: RequestShape | None = None
    ai_title: str = ""
    custom_title: str = ""
    summary: str = ""
    leaf_uuid: str = ""
    pr_url: str = ""
    relocated_cwd: str = ""
    worktree_session: Any = None
    continued_in_session_id: str = ""
    operation: str = ""
    content: Raw = Raw()
    reason: Any = None


def text_in(content: str | list[Block] | None) -> str:
    if isinstance(content, list):
        return "\n".join([block.text for block in content if block.text])
    return content or ""


def own_text(record: Record) -> str:
    """The `content` of a record that has no message."""
    content = json.decode(record.content) if record.content else ""
    return content if isinstance(content, str) else ""


def images_in(content: str | list[Block] | None) -> int:
    return sum([block.type == "image" for block in content]) if isinstance(content, list) else 0
