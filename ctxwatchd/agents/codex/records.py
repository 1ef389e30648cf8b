"""The parts of Codex's records that are read. Replacement histories and encrypted reasoning are skipped."""

from typing import Any

from msgspec import Raw, Struct


class Counts(Struct, gc=False):
    input_tokens: int = 0
    cached_input_tokens: int | None = None
    output_tokens: int = 0
    total_tokens: int = 0


class Info(Struct, gc=False):
    last_token_usage: Counts | None = None
    total_token_usage: Counts | None = None
    model_context_window: int | None = None


class Allowance(Struct, gc=False):
    used_percent: float = 0.0
    resets_at: float | None = None


class Allowances(Struct, gc=False):
    primary: Allowance | None = None
    secondary: Allowance | None = None


class Payload(Struct, gc=False):
    """Also the type of an `item`, which has the same fields as the older event that it replaced."""

    type: str = ""
    id: str | None = None
    timestamp: str = ""
    item: "Payload | None" = None

    cwd: str | None = None
    cli_version: str = ""
    originator: str = ""
    source: Any = None
    git: Any = None
    base_instructions: Raw = Raw()
    history_mode: str = ""
    history_base: Any = None
    forked_from_id: str | None = None
    subagent_history_start_ordinal: int | None = None
    model: str | None = None
    thread_name: str | None = None
    turn_id: str | None = None
    goal: Any = None
    collaboration_mode_kind: str | None = None

    role: str = ""
    content: Any = None
    summary: Any = None
    message: Any = None
    text: str = ""
    images: Any = None
    local_images: Any = None
    internal_chat_message_metadata_passthrough: Raw = Raw()

    name: str = ""
    call_id: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    tools: Raw = Raw()
    command: Any = None
    status: str | None = None
    exit_code: int | None = None
    aggregated_output: str | None = None
    stderr: str | None = None
    changes: Any = None

    info: Info | None = None
    rate_limits: Allowances | None = None
    usage: Counts | None = None
    model_context_window: int | None = None
    last_agent_message: str | None = None
    error: Any = None
    codex_error_info: Any = None
    reason: Any = None
    num_turns: int = 0


class Record(Payload, gc=False):
    """In the bare generation there is no envelope, and the record is its own payload."""

    ordinal: int | None = None
    record_type: str = ""
    payload: Payload | None = None
