"""What the context holds now, by estimated size, and which tool output in it has gone stale."""

from zlib import crc32

from msgspec import Struct, field

from ctxwatchd.events import Cleared
from ctxwatchd.session.calls import Call, file_key
from ctxwatchd.session.moment import Moment

MAX_LINES = 10  # of evidence for one sign

_MIN_HELD_TOKENS = 100  # smaller results are cheap to keep and to fetch again
_MAX_HELD = 150  # results followed one by one; beyond it the oldest is dropped, unless it is in `unused`
_MAX_UNUSED = 16
_MAX_REREAD = 100
_MAX_CLEARED = 100
_MAX_TURNS = 16  # how far back a rewind is followed exactly
_MAX_PATH_CHARS = 160
_MIDDLE = (0.1, 0.9)  # of the context
_NEAR_REQUESTS = 3  # a read this recent is not in the middle, however short the context


class Sizes(Struct, array_like=True, gc=False):
    """Estimated tokens."""

    messages: int = 0  # prompts, replies, reasoning, summaries and injected text
    calls: int = 0  # the arguments of tool calls
    documents: int = 0  # file reads and fetched pages
    outputs: int = 0  # all other results
    superseded: int = 0  # the part of the last two that a later result replaced

    @property
    def total(self) -> int:
        return self.messages + self.calls + self.documents + self.outputs

    def copy(self) -> "Sizes":
        return Sizes(self.messages, self.calls, self.documents, self.outputs, self.superseded)


class Held(Struct, array_like=True, gc=False):
    """The newest result of one call."""

    call: int  # checksum of its id
    line: int
    request: int
    position: int  # tokens before it
    size: int
    checksum: int  # of a document's text; 0 for other output
    file: str = ""  # see `file_key`


class LargeRead(Struct, array_like=True, gc=False):
    call: int
    line: int
    path: str
    size: int
    lines: int
    digest: str = ""  # the same for another read of the same range


class Stale(Struct, frozen=True):
    """Output that is superseded or was never used, at one moment."""

    tokens: int = 0
    of_output: int = 0
    of_context: int = 0
    lines: tuple[int, ...] = ()


class Clearing(Struct):
    results: int = 0
    tokens: int = 0
    followed: int = 0  # cleared results whose call is known, so that fetching one again would be seen
    fetched_again: int = 0
    waiting: list[str] = field(default_factory=list)  # digests of those calls


class Contents(Struct):
    sizes: Sizes = field(default_factory=Sizes)
    held: dict[str, Held] = field(default_factory=dict)  # by the call's digest
    large_reads: list[LargeRead] = field(default_factory=list)
    unused: dict[str, str] = field(default_factory=dict)  # name of a large read that nothing has mentioned -> digest
    superseded: list[tuple[int, int]] = field(default_factory=list)  # size and line of the largest
    turns: list[tuple[int, Sizes]] = field(default_factory=list)  # line of each prompt, and the sizes before it

    # Over the whole session.
    all_output: int = 0
    reads: int = 0
    reread: list[tuple[int, str]] = field(default_factory=list)  # line and file
    reason_to_read: int = 0  # the line of the last prompt or failed edit, after which a file may well be read again
    masking: Clearing = field(default_factory=Clearing)

    def on_prompt(self, at: Moment) -> None:
        self.turns, self.reason_to_read = [*self.turns[1 - _MAX_TURNS :], (at.line, self.sizes.copy())], at.line

    def on_edit(self, file: str, at: Moment, *, failed: bool) -> None:
        """Tools and workflows ask for a file to be read just before it is edited."""
        self.reread = [(line, read) for line, read in self.reread if read != file]
        self.reason_to_read = at.line if failed else self.reason_to_read

    def on_mention(self, text: str) -> None:
        for name in [name for name in self.unused if name in text]:
            del self.unused[name]

    def on_output(self, call: Call, text: str, path: str, at: Moment) -> None:
        """`path` is the file that the call read, if it did."""
        is_document = bool(path) or call.kind == "fetch"
        self.all_output += at.size
        if is_document:
            self.sizes.documents += at.size
        else:
            self.sizes.outputs += at.size
        if call.digest in self.masking.waiting:
            self.masking.waiting.remove(call.digest)
            self.masking.fetched_again += 1
        # Each poll brings new output, and each subagent its own answer.
        if at.size < _MIN_HELD_TOKENS or call.kind in ("poll", "delegate", "plan", "ask"):
            return
        # An image has no text to compare.
        checksum = _checksum(text) if is_document and len(text) >= _MIN_HELD_TOKENS else 0
        held = Held(_checksum(call.id), at.line, at.request, at.context, at.size, checksum, path and file_key(path))
        self.reads += is_document
        earlier = self.held.pop(call.digest, None)
        if earlier and earlier.call != held.call:  # some clients write their history out again on resuming
            self._supersede(earlier)
            is_needless = checksum and earlier.checksum == checksum and earlier.line > self.reason_to_read
            if is_needless and _is_in_middle(earlier, at):
                self.reread = [*self.reread[1 - _MAX_REREAD :], (call.line, held.file)]
        self._hold(call.digest, held)
        if path and at.size >= at.settings.health.large_read_tokens:
            self._note_large_read(call, path, held, text.count("\n", 0, -1) + 1 if checksum else 0, at)

    def on_rewritten(self, file: str) -> None:
        """The file was replaced or deleted, so no copy of it is of use any more."""
        for digest in [digest for digest, held in self.held.items() if held.file == file]:
            self._supersede(self.held.pop(digest))

    def on_cleared(self, cleared: Cleared) -> None:
        calls, masking, sizes = set(map(_checksum, cleared.call_ids)), self.masking, self.sizes
        gone = {digest: held for digest, held in self.held.items() if held.call in calls}
        for digest in gone:
            del self.held[digest]
        self.large_reads = [read for read in self.large_reads if read.call not in calls]
        documents = sum(held.size for held in gone.values() if held.file or held.checksum)
        tokens = cleared.tokens or sum(held.size for held in gone.values())
        others = max(0, tokens - documents)
        sizes.documents = max(0, sizes.documents - documents - max(0, others - sizes.outputs))
        sizes.outputs = max(0, sizes.outputs - others)
        # Agents clear the oldest results first, and a superseded one is older than its successor.
        sizes.superseded, self.superseded = 0, []
        masking.results += len(calls)
        masking.tokens += tokens
        masking.followed += len(gone)
        masking.waiting = [*masking.waiting, *gone][-_MAX_CLEARED:]
        if not calls:  # the agent did not say which results it cleared, so none can be assumed to remain
            self.held, self.large_reads = {}, []

    def on_rewind(self, prompts: int) -> None:
        if not 0 < prompts <= len(self.turns):
            self.held, self.large_reads, self.turns = {}, [], []
            return
        line, self.sizes = self.turns[-prompts]
        del self.turns[-prompts:]
        self.held = {digest: held for digest, held in self.held.items() if held.line < line}
        self.large_reads = [read for read in self.large_reads if read.line < line]
        self.superseded = [entry for entry in self.superseded if entry[1] < line and self.sizes.superseded]

    def on_compaction(self) -> None:
        self.sizes, self.held, self.unused = Sizes(), {}, {}
        self.large_reads, self.superseded, self.turns = [], [], []

    def stale(self, request: int, context: int, unused_after: int) -> Stale:
        waiting = (self.held.get(digest) for digest in self.unused.values())
        unused = [(held.size, held.line) for held in waiting if held and request - held.request >= unused_after]
        largest = sorted([*unused, *self.superseded], reverse=True)[:MAX_LINES]
        output = self.sizes.documents + self.sizes.outputs
        tokens = min(self.sizes.superseded + sum(size for size, _ in unused), output)
        # If the estimates exceed the real size, the agent has silently cut or cleared output, so they are scaled down.
        scale = min(1, context / max(1, self.sizes.total))
        return Stale(int(tokens * scale), int(output * scale), context, tuple(sorted({line for _, line in largest})))

    def _hold(self, digest: str, held: Held) -> None:
        self.held[digest] = held
        if len(self.held) > _MAX_HELD:
            unused = self.unused.values()
            del self.held[next(digest for digest in self.held if digest not in unused)]

    def _supersede(self, held: Held) -> None:
        self.sizes.superseded += held.size
        self.superseded = sorted([*self.superseded, (held.size, held.line)])[-MAX_LINES:]

    def _note_large_read(self, call: Call, path: str, held: Held, lines: int, at: Moment) -> None:
        keeps_text = at.settings.privacy.store_text
        reads = self.large_reads
        if any(read.call == held.call and read.size == held.size for read in reads):
            return
        reads.append(
            LargeRead(held.call, at.line, path[-_MAX_PATH_CHARS:] if keeps_text else "", at.size, lines, call.digest)
        )
        if len(reads) > _MAX_UNUSED * 3:
            reads.remove(min(reads, key=lambda read: read.size))
        name = held.file.rpartition("/")[2]
        name = name.rpartition(".")[0] or name  # code names a module without its suffix
        # Without text a mention cannot be seen. A file that is read a second time has been of use.
        if (
            keeps_text
            and len(self.unused) < _MAX_UNUSED
            and sum(other.file == held.file for other in self.held.values()) == 1
        ):
            self.unused[name] = call.digest


def _checksum(text: str) -> int:
    return crc32(text.encode("utf-8", "replace"))


def _is_in_middle(held: Held, at: Moment) -> bool:
    start, end = _MIDDLE
    centre = held.position + held.size / 2
    recent = at.request and at.request - held.request <= _NEAR_REQUESTS
    return not recent and start * at.context < centre < end * at.context
