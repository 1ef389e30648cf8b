"""Counts the tries at each known failure."""

from msgspec import Struct, field
from msgspec.structs import replace

from ctxwatchd.session.calls import brief
from ctxwatchd.session.failures.records import KnownFailure, Meeting
from ctxwatchd.session.failures.trail import Move, Trail
from ctxwatchd.session.ledger import cues
from ctxwatchd.session.moment import Moment, Ruling
from ctxwatchd.session.stuck.episodes import Attempt
from ctxwatchd.session.stuck.remarks import intent_in, theory_in
from ctxwatchd.session.stuck.tries import STRIKE, Tally, Worth, worth
from ctxwatchd.text.clean import clip
from ctxwatchd.text.terms import subject_of

_MAX_ATTEMPTS = 5
_MAX_DIGESTS = 4
_MAX_PER_ATTEMPT = 3  # files, and commands
_MAX_REMARKS = 4
_MAX_EXCUSES = 4
_RESULT_CHARS = 160
_START_CHARS, _END_CHARS = 600, 200  # of a remark
_LEAD_IN_CALLS = 3  # edits this shortly before a first failure belong to its attempt
_ABOUT_A_FAILURE = cues.Cue(r"still|again|fail\w*|errors?|broken|tests?|red", "测试|报错|失败|テスト")


class Remark(Struct, frozen=True, array_like=True):
    """A reply soon after a failure. It is parsed only when needed, since most failures are gone at the next try."""

    call: int  # the number of calls before it
    start: str
    end: str


class Strikes(Struct):
    tallies: dict[int, Tally] = field(default_factory=dict)  # by the failure's number
    remarks: list[Remark] = field(default_factory=list)

    def hear(self, reply: str, call: int) -> None:
        end = reply if len(reply) <= _END_CHARS else reply[-_END_CHARS:].partition(" ")[2]
        self.remarks = [*self.remarks[1 - _MAX_REMARKS :], Remark(call, clip(reply, _START_CHARS), end)]

    def on_prompt(self, text: str, failures: list[KnownFailure]) -> None:
        """A request for other work sets a failure aside, and one about it ends that."""
        for known in failures:
            if tally := self.tallies.get(known.number):
                failure, opening = " ".join((*known.tests, known.error)).lower(), text[:_START_CHARS]
                if _ABOUT_A_FAILURE(opening) or any(term in failure for term in subject_of(opening)):
                    tally.aside = False
                elif cues.ORDER(opening):
                    _set_aside(tally, known)

    def on_meeting(self, met: Meeting, trail: Trail, at: Moment) -> Tally:
        new, tally = met.sighting, self.tallies.get(met.known.number)
        if tally and met.before:
            found = self._count(tally, met, met.before, trail, at)
        else:
            tally, found = self.tallies.setdefault(met.known.number, Tally()), Worth(STRIKE, "a new failure")
            self._add_attempt(tally, met, trail.since(trail.calls - _LEAD_IN_CALLS, new.action), at)
        score = f"try {tally.count}, {tally.points} of {at.settings.stuck.strikes * STRIKE} points"
        ruling: Ruling = "counts" if found.points else "does not count"
        at.explain(new.call, ruling, f"{found.why} ({score})" if found.points else found.why, new.failure.excerpt)
        failure = new.failure
        tally.smallest = min(tally.smallest or failure.size, failure.size or tally.smallest)
        tally.passed, tally.figures = failure.passed, failure.figures
        tally.request, tally.setup = new.call.request, new.call.command.setup
        tally.digests = [*tally.digests, new.call.digest][-_MAX_DIGESTS:]
        return tally

    def _count(self, tally: Tally, met: Meeting, old: KnownFailure, trail: Trail, at: Moment) -> Worth:
        new, failure = met.sighting, met.sighting.failure
        moves = trail.since(old.last_call, new.action)
        if _commits_over(moves):
            _set_aside(tally, old)
        found = worth(tally, old, new, moves, waited=trail.waited > old.last_call)
        tally.excused = (0 if moves else tally.excused) + (found.expires and not moves)
        if found.expires and tally.excused >= _MAX_EXCUSES:
            tally.points = max(tally.points, (at.settings.stuck.strikes - 1) * STRIKE)
            tally.count, found = old.times, Worth(STRIKE, "it keeps coming, with nothing changed")
        # A changed figure in the output, such as a coverage, may mean progress. Its first move earns no points. A
        # further move in the same direction restarts the count, and one in the opposite direction counts as usual.
        drift = _drift(tally.figures, failure.figures) if new.action == old.action else 0
        gains = bool(drift) and drift == tally.drift
        if drift and not tally.drift:
            found = Worth(0, "a figure in its output has moved")
        tally.drift = drift or tally.drift
        if moves:
            tally.digests = []
        was_green = any(run in old.green for run in new.runs[-1:])
        if gains or was_green or (0 < failure.size < tally.smallest and (found.points or moves)):
            tally.points, found = STRIKE, Worth(0, "it has passed or got better since, so the count starts again")
        elif found.points:
            # A bare retry is a whole try, however the error is worded this time.
            if met.likeness < found.points and (moves or failure.vague):
                found = Worth(met.likeness, f"{found.why}, though not quite alike")
            tally.points += found.points
        else:
            if not moves and not failure.vague:
                tally.attempts[-1] = replace(tally.attempts[-1], result=clip(failure.excerpt, _RESULT_CHARS))
            return found
        tally.count += 1
        theories = (theory_in(remark.start) for remark in reversed(self.remarks) if remark.call >= old.first_call)
        tally.hypothesis = next(filter(None, theories), tally.hypothesis)
        self._add_attempt(tally, met, moves, at, since=old.last_call)
        return found

    def _add_attempt(self, tally: Tally, met: Meeting, moves: list[Move], at: Moment, since: int | None = None) -> None:
        """`since` is the call of the attempt before, if there was one."""
        moves = moves if at.settings.privacy.store_text else []
        said = [one.end for one in self.remarks if since is not None and moves and since <= one.call < moves[-1].number]
        attempt = Attempt(
            line=at.line,
            call=met.sighting.origin.label,
            result=clip(met.sighting.failure.excerpt, _RESULT_CHARS),
            intent=intent_in(said[-1]) if said else "",
            edited=edited_in(moves),
            ran=() if since is None else ran_in(moves),
        )
        tally.attempts.append(attempt)
        if len(tally.attempts) > _MAX_ATTEMPTS:
            del tally.attempts[1]


def edited_in(moves: list[Move]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(move.text for move in moves if not move.action))[-_MAX_PER_ATTEMPT:]


def ran_in(moves: list[Move]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(brief(move.text) for move in moves if move.action))[-_MAX_PER_ATTEMPT:]


def _drift(old: tuple[float, ...], new: tuple[float, ...]) -> int:
    return 0 if old == new or len(old) != len(new) else 1 if new > old else -1


def _set_aside(tally: Tally, known: KnownFailure) -> None:
    """A red test or a linter's complaint stops no other work, unlike a broken build or a dead connection."""
    is_optional = bool(known.runs) and known.runs[-1].kind in ("tests", "lint", "typecheck")
    if not (tally.alert or known.hang) and (known.test_marks or is_optional):
        tally.aside, tally.points = True, STRIKE


def _commits_over(moves: list[Move]) -> bool:
    """Whether the agent's answer to a failure was to commit, with nothing else changed."""
    first = next((move for move in moves if move.commits or move.action != "git add"), None)
    return first is not None and first.commits
