"""Every setting and its default. The string in a field's `Annotated` is its line in `config.example.toml`."""

from pathlib import PurePosixPath
from typing import Annotated, Literal, Self, TypeAlias, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from ctxwatchd.settings.patterns import expanded


def _no_boolean(value: object) -> object:
    """Pydantic would take `true` for the number 1."""
    if isinstance(value, bool):
        raise ValueError(f"should be a number, not {str(value).lower()}")
    return value


def _inside_the_project(path: str) -> str:
    parts = PurePosixPath(path).parts
    if path and (not parts or path.startswith(("/", "~")) or "\0" in path or {"..", ".git"} & set(parts)):
        raise ValueError(f"should be a relative path inside the project, not {path!r}")
    return path


def _absolute(path: str) -> str:
    if not path.startswith("/") or "\0" in path or not path.strip("/"):
        raise ValueError(f"should be an absolute path below /, not {path!r}")
    return str(PurePosixPath(path))


_NUMBER = BeforeValidator(_no_boolean)
Percent: TypeAlias = Annotated[float, Field(ge=0, le=100), _NUMBER]
Count: TypeAlias = Annotated[int, Field(ge=1, le=1_000_000), _NUMBER]
Repeats: TypeAlias = Annotated[int, Field(ge=2, le=1_000), _NUMBER]
Quota: TypeAlias = Annotated[int, Field(ge=0), _NUMBER]
Duration: TypeAlias = Annotated[float, Field(gt=0, le=1_000_000), _NUMBER]
Delay: TypeAlias = Annotated[float, Field(ge=0, le=1_000_000), _NUMBER]
CallReason: TypeAlias = Literal["permission", "answer", "limit", "error", "look", "review", "reset"]
# The keys of `agents.registry.AGENTS`, which lies above this layer. A test holds the two together.
AgentName: TypeAlias = Literal[
    "claude-code", "codex", "gemini", "qwen", "pi", "copilot", "opencode", "kimi", "antigravity", "cursor", "generic"
]
Tokens: TypeAlias = Annotated[int, Field(ge=0, le=1_000_000_000), _NUMBER]
Folder: TypeAlias = Annotated[str, AfterValidator(expanded)]
Absolute: TypeAlias = Annotated[Folder, AfterValidator(_absolute)]
Document: TypeAlias = Annotated[str, AfterValidator(_inside_the_project)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class Health(Section):
    """When a report warns. Shares are in percent."""

    notify_below_score: Annotated[Percent, "A health score under this is critical, and notifies if it is news."] = 60
    warn_below_score: Annotated[Percent, "A health score under this is a warning."] = 80
    utilization_warn: Annotated[Percent, "A peak over this share of the limit warns."] = 85
    utilization_alert: Annotated[Percent, "A peak over this is entered in the alert log."] = 90
    savings_warn: Annotated[Percent, "A compaction that frees less than this warns."] = 40
    quality_warn: Annotated[Percent, "A summary that keeps less than this of the open facts warns."] = 90
    quality_drop_alert: Annotated[Percent, "One that drops more than this is entered in the alert log."] = 10
    masking_warn: Annotated[Percent, "An agent that clears old tool output, but less than this of it, warns."] = 50
    cache_warn: Annotated[Percent, "A cache hit rate under this warns."] = 60
    cache_min_requests: Annotated[Count, "Shorter sessions are not judged on it: a cache starts cold."] = 10
    lost_in_middle_warn: Annotated[Percent, "Fetching unchanged content again in more reads than this warns."] = 15
    lost_in_middle_min_reads: Annotated[Count, "It takes at least so many such reads."] = 3
    distraction_warn: Annotated[Percent, "Stale output that holds more of the context than this warns."] = 30
    distraction_min_tokens: Annotated[Tokens, "It takes at least so much stale output."] = 15_000
    unused_after_requests: Annotated[Count, "A large read that goes unmentioned for so many requests is stale."] = 20
    poisoning_warn: Annotated[Count, "So many uses, after two, of something known not to exist warn."] = 1
    confusion_warn: Annotated[Count, "So many edits that failed on an outdated copy warn."] = 3
    clash_warn: Annotated[Count, "So many repeated corrections warn."] = 1
    recent_requests: Annotated[Count, "`check` mentions a correction repeated within so many requests."] = 20
    trend_days: Annotated[Count, "`trends` compares so many days with the time before."] = 14
    trend_min_sessions: Annotated[Count, "It needs so many sessions on each side."] = 5
    large_read_tokens: Annotated[Tokens, "`check` names file reads of at least this size."] = 2_000


class StuckSettings(Section):
    """When an agent counts as stuck."""

    enabled: Annotated[bool, "Look for repeated failures, loops and uncertainty."] = True
    strikes: Annotated[Repeats, "Alert when the same failure has failed this often with no success between."] = 3
    loop_rounds: Annotated[Repeats, "Alert when an approach has come round this often with the same result."] = 3
    moved_on_calls: Annotated[Count, "A failure not seen for this many tool calls is dropped, with its alert."] = 40
    moved_on_turns: Annotated[Count, "The same, in prompts."] = 4
    worn_compactions: Annotated[Count, 'From this many compactions on, the advice is "hand off", not "compact".'] = 3
    worn_turns: Annotated[Count, "The same from this many prompts on."] = 150
    worn_calls: Annotated[Count, "The same from this many tool calls on."] = 1_000


class ModelSize(Section):
    window: Tokens = 0
    limit: Tokens = 0


class GaugeSettings(Section):
    """What 100% means."""

    basis: Annotated[Literal["limit", "window"], 'The "limit", where the agent compacts, or the whole "window".'] = (
        "limit"
    )
    window: Annotated[Tokens, "Context window of every session, in tokens; 0 finds it out."] = 0
    limit: Annotated[Tokens, "Where every session compacts, in tokens; 0 finds it out."] = 0
    models: Annotated[
        dict[str, ModelSize], 'The same by model, such as { "glm-*" = { window = 128000, limit = 100000 } }.'
    ] = Field(default_factory=dict)


class Thresholds(Section):
    """The ladder, in percent. Each rung fires once."""

    caution: Annotated[Percent, "The level turns to caution; a silent note."] = 50
    advise: Annotated[Percent, "A low-urgency notification, once a session."] = 60
    checkpoint: Annotated[Percent, "A silent note and checkpoint."] = 70
    full_save: Annotated[Percent, "Another; from here on `save` defaults to --full."] = 75
    danger: Annotated[Percent, "The level turns to danger; a note, a journal entry and a notification."] = 80
    last_call: Annotated[Percent, "An urgent notification."] = 90
    rearm: Annotated[Percent, "Rungs from `checkpoint` up fire again after a fall of this many points."] = 10


class Notes(Section):
    """When the recovery note is written."""

    every_turns: Annotated[Count, "At every so many turns."] = 10
    every_calls: Annotated[Count, "After so many tool calls since the last write."] = 25
    quiet_seconds: Annotated[Duration, "Once it exists: after this much quiet with unsaved work."] = 60
    keep_days: Annotated[Duration, "How long a note is kept once its transcript is gone."] = 30
    inject_minutes: Annotated[Duration, "The start hook passes on a crash or an API error at most this old."] = 60


class Files(Section):
    """Documents to copy into the project, as paths inside it; "" for none. {date} and {name} are filled in."""

    note: Annotated[Document, "The recovery note. Once set, it goes there even if a tool would publish it."] = (
        "memory/CRASH_CONTEXT.md"
    )
    state: Annotated[Document, 'The state dump when an agent is stuck, such as ".hxsk/STATE.md".'] = ""
    decisions: Annotated[Document, "What was decided or left uncertain."] = ""
    events: Annotated[Document, "Strikes, loops and handoffs."] = ""
    patterns: Annotated[Document, "Lessons learned in the project."] = ""
    current: Annotated[Document, "The current task in brief."] = ""
    journal: Annotated[Document, 'The day\'s journal, such as "memory/{date}.md".'] = ""
    tasks: Annotated[Document, 'The task list, such as "task.md".'] = ""
    checkpoint: Annotated[Document, 'The JSON checkpoint, such as ".pilot-shell/state.json".'] = ""
    export: Annotated[Document, 'The dialogue after a crash, such as "convo/{name}".'] = ""


class Sessions(Section):
    """When silence means something."""

    stalled_minutes: Annotated[Duration, "An open turn this silent is stalled."] = 10
    ended_minutes: Annotated[Duration, "A session this silent has ended, unless its agent is seen to run."] = 60
    recent_hours: Annotated[Duration, "Older transcripts are left alone until they change."] = 24
    max_tracked: Annotated[Count, "Recent sessions followed at once; beyond this, finished ones are left out."] = 500


class Notifications(Section):
    """How you are told."""

    desktop: Annotated[bool, "Show desktop notifications."] = True
    tmux: Annotated[bool, "Where the desktop cannot be reached, as over SSH, use tmux's message and bell."] = True
    needs: Annotated[
        tuple[CallReason, ...], 'What a stopped agent may call you for. "reset" is the end of a usage limit.'
    ] = get_args(CallReason)
    needs_after_seconds: Annotated[Delay, "How long a need must have lasted first."] = 60
    headless_limit: Annotated[
        Quota, "Desktop notifications in ten minutes for all scripted runs together (`claude -p`, `codex exec`)."
    ] = 3
    command: Annotated[
        tuple[str, ...], 'A program to run as well, given the event as JSON on stdin, such as ["~/bin/page-me"].'
    ] = ()
    push: Annotated[
        tuple[str, ...],
        'Apprise addresses for a phone or a chat, such as ["ntfys://host/topic"]. Needs ctxwatchd[push].',
    ] = ()
    push_text: Annotated[bool, "Let those carry the task and other words from the transcript."] = False


class Watch(Section):
    """What is read."""

    exclude: Annotated[tuple[Folder, ...], 'Folders to ignore, as glob patterns, such as ["~/scratch/*"].'] = ()
    generic_folders: Annotated[tuple[Folder, ...], "Folders of chat JSONL in OpenAI or Anthropic message shape."] = ()
    folders: Annotated[
        dict[AgentName, tuple[Folder, ...]], 'More folders of an agent, such as { codex = ["~/work/.codex"] }.'
    ] = Field(default_factory=dict)
    paths: Annotated[
        dict[Absolute, Absolute], 'Where folders in containers are here, such as { "/workspaces/shop" = "~/shop" }.'
    ] = Field(default_factory=dict)
    poll: Annotated[bool, "Do without file system events, as on network storage."] = False
    poll_seconds: Annotated[Duration, "How often live transcripts are checked, whatever the events say."] = 1
    rescan_seconds: Annotated[Duration, "How often the agents' folders are searched."] = 30

    def on_this_machine(self, folder: str) -> str:
        """The longest of `paths` that covers it counts."""
        there = max((there for there in self.paths if f"{folder}/".startswith(f"{there}/")), key=len, default="")
        return self.paths[there] + folder[len(there) :] if there else folder


class Privacy(Section):
    """What is stored."""

    store_text: Annotated[bool, "With false, only counts and digests are kept, and no note is written."] = True


class Log(Section):
    """The daemon's log, on stderr."""

    level: Annotated[Literal["debug", "info", "warning", "error"], "debug, info, warning or error."] = "info"
