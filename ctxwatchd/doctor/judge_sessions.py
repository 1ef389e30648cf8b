"""Findings about agents, their transcripts and their projects. No I/O."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from ctxwatchd.doctor.facts import Facts, ProjectFacts
from ctxwatchd.doctor.finding import Finding
from ctxwatchd.doctor.masks import Masks
from ctxwatchd.doctor.samples import AgentFacts, Sample
from ctxwatchd.project.folders import GONE
from ctxwatchd.text.figures import counted, short_tokens
from ctxwatchd.text.times import span

# Clients often add kinds of record, and a crash tears a line, so only many odd lines suggest a new format.
_ODD_SHARE = 0.3
_MIN_ODD_LINES = 10
_MIN_LINES = 3  # of a transcript in which none is understood
_MAX_LISTED = 8  # projects or models of one kind
_REPORT_IT = "Upgrade ctxwatchd. If that does not help, report it with this output."
_PROJECT_REMEDIES = {
    "git tracks": "Take it out of git with `git rm --cached`, or move it with files.note in the settings.",
    "text of yours": "Have git ignore that file, or choose another under [files] in the settings.",
    "markers": "Delete the file; the next note writes it anew.",
}


def agents(facts: Facts, masks: Masks) -> Iterator[Finding]:
    if not facts.agents:
        remedy = "If its files are not in the usual place, name their folder under [watch.folders] in the settings."
        yield Finding("agents", "note", "None found yet. Each is picked up when it first runs.", remedy)
    hours = facts.settings.values.sessions.recent_hours
    for agent in facts.agents:
        setting = "watch.generic_folders" if agent.name == "generic" else "watch.folders"
        where = ", ".join(dict.fromkeys(map(masks.path, agent.folders))) or setting
        counts = f"{counted(agent.transcripts, 'transcript')}, {agent.recent:,} from the last {hours:g} h"
        is_unread = any(one.agent == agent.name for one in facts.unread)
        counts += " (but see formats)" * is_unread
        yield Finding("agents", "note" if is_unread else "ok", f"{_client(agent, agent.samples)}: {counts}, in {where}")
        if agent.unreadable:
            message = f"{agent.title}: {agent.unreadable:,} of its folders or transcripts cannot be read."
            yield Finding("agents", "broken", message, "Check their owner and mode. Was the agent run with sudo?")
        if agent.network and not facts.settings.values.watch.poll:
            message = f"{agent.title} writes to network storage ({agent.network}), where new sessions can show late."
            yield Finding("agents", "note", message, "Set watch.poll = true.")


def formats(facts: Facts, masks: Masks) -> Iterator[Finding]:
    findings = [finding for agent in facts.agents for finding in _format_findings(agent)]
    for one in facts.unread:
        where = masks.path(one.folder) if one.folder else "its folder"
        message = (
            f"{one.title}: a {one.kind} file in {where} changed {span(facts.now - one.modified)} ago, but ctxwatchd "
            "reads nothing from it. Sessions may be missing, or their figures stale."
        )
        findings.append(Finding("formats", "warning", message, f"Its format may have changed. {_REPORT_IT}"))
    yield from findings
    if not findings and (read := sum(len(agent.samples) for agent in facts.agents)):
        yield Finding("formats", "ok", f"No sign of a change in {counted(read, 'recent transcript')}.")


def _format_findings(agent: AgentFacts) -> Iterator[Finding]:
    if blind := [sample for sample in agent.samples if sample.usage_missing]:
        message = f"replies carry no token figure in {counted(len(blind), 'session')}, so the gauge is an estimate."
        remedy = f"A proxy or gateway may drop the figures; otherwise the format has changed. {_REPORT_IT}"
        yield Finding("formats", "warning", f"{_client(agent, blind)}: {message}", remedy)
    if odd := [sample for sample in agent.samples if _is_odd(sample)]:
        unknown, malformed = sum(s.skipped.unknown for s in odd), sum(s.skipped.malformed for s in odd)
        message = (
            f"the format seems to have changed. Of {sum(sample.lines for sample in odd):,} lines in "
            f"{counted(len(odd), 'transcript')}, {unknown:,} are unknown and {malformed:,} malformed."
        )
        yield Finding("formats", "warning", f"{_client(agent, odd)}: {message}", _REPORT_IT)
    if faulty := [sample for sample in agent.samples if sample.skipped.faulty]:
        message = f"ctxwatchd failed on {counted(sum(s.skipped.faulty for s in faulty), 'line')}, which it skipped."
        yield Finding("formats", "warning", f"{_client(agent, faulty)}: {message}", _REPORT_IT)


def _is_odd(sample: Sample) -> bool:
    odd = sample.skipped.unknown + sample.skipped.malformed
    is_all_odd = odd >= sample.lines >= _MIN_LINES and not sample.is_session
    return is_all_odd or odd >= max(_MIN_ODD_LINES, _ODD_SHARE * sample.lines)


def _client(agent: AgentFacts, samples: Sequence[Sample]) -> str:
    """With the newest sample's version, of which only the numbers are trusted."""
    versions = (re.match(r"\d{1,4}(?:\.\d{1,4}){1,3}", sample.client_version) for sample in samples)
    return next((f"{agent.title} {version[0]}" for version in versions if version), agent.title)


def windows(facts: Facts, masks: Masks) -> Iterator[Finding]:
    sessions = [(agent, sample) for agent in facts.agents for sample in agent.samples if sample.is_session]
    assumed = Counter(
        (agent.title, masks.model(sample.model), sample.assumed_window)
        for agent, sample in sessions
        if sample.assumed_window
    )
    if sessions and not assumed:
        yield Finding("windows", "ok", "None is assumed.")
    for (title, model, window), count in assumed.most_common(_MAX_LISTED):
        name = model or "an unnamed model"
        message = f"{short_tokens(window)} is assumed for {name} ({title}, {counted(count, 'session')})."
        pattern = f"*{model.partition('…')[0]}*"
        remedy = f'Under [gauge.models] in the settings, give its real size: "{pattern}" = {{ window = 128000 }}'
        yield Finding("windows", "warning", message, remedy if model else "Set gauge.window for that project.")


def tokenizer(facts: Facts, masks: Masks) -> Iterator[Finding]:
    wanting = sum(sample.wants_tokenizer for agent in facts.agents for sample in agent.samples)
    fetch = "ctxwatchd tokenizer fetch"
    if facts.tokenizer == "ready":
        yield Finding("tokenizer", "ok", "Ready.")
    elif facts.tokenizer == "damaged":
        yield Finding("tokenizer", "warning", "Its vocabulary is damaged, and is not used.", fetch)
    elif wanting:
        message = f"Missing, so the gauge goes by length in {counted(wanting, 'session')} without token counts."
        yield Finding("tokenizer", "warning", message, fetch)
    else:
        yield Finding("tokenizer", "ok", "Not fetched, and no session needs it.")


def containers(facts: Facts, masks: Masks) -> Iterator[Finding]:
    for there, here in facts.unmapped[:_MAX_LISTED]:
        message = f"A session ran in {masks.project(there)}, which is not on this machine, so it gets no note there."
        example = f'"{masks.folder(there, "/workspaces/NAME")}" = "{masks.folder(here, "~/NAME")}"'
        remedy = f"If that is a container, say under [watch.paths] in the settings where it is here: {example}"
        yield Finding("projects", "warning", message, remedy)


def projects(facts: Facts, masks: Masks) -> Iterator[Finding]:
    refusals = {project.path: project.refusal for project in facts.projects if project.refusal and not project.is_home}
    known = sorted((project.path for project in facts.projects), key=len, reverse=True)
    for problem in facts.daemon.problems:
        if problem.topic == "project" and not problem.message.endswith(GONE):
            path = problem.path or ""  # a project's, or that of a file in one
            project = next((project for project in known if f"{path}/".startswith(f"{project}/")), path)
            if not any(other.is_home and other.path == path for other in facts.projects):
                refusals.setdefault(project, problem.message.rpartition("state directory: ")[2])
    fine = [project for project in facts.projects if not project.is_home and project.path not in refusals]
    if taking := sum(bool(project.placement.path) for project in fine):
        yield Finding("projects", "ok", f"Nothing keeps the note out of {counted(taking, 'project')}.")
    for path, refusal in list(refusals.items())[:_MAX_LISTED]:
        mend = next((f"{remedy} " for sign, remedy in _PROJECT_REMEDIES.items() if sign in refusal), "")
        message = f"Cannot write to {masks.project(path)}: {masks.message(refusal)}."
        yield Finding("projects", "warning", message, f"{mend}`ctxwatchd resume` there still prints the note.")
    if len(refusals) > _MAX_LISTED:
        yield Finding("projects", "warning", f"And {len(refusals) - _MAX_LISTED} more that cannot be written to.")
    yield from islice((finding for project in fine for finding in _exposures(project, masks)), _MAX_LISTED)
    yield from (_detour(project, masks) for project in [one for one in fine if one.placement.why][:_MAX_LISTED])
    if any(project.is_home for project in facts.projects):
        message = "A session was started in the home folder or above, where nothing is written."
        yield Finding("projects", "note", message, "`ctxwatchd resume` there still prints its note.")


def _exposures(project: ProjectFacts, masks: Masks) -> Iterator[Finding]:
    for path, hazard in project.hazards:
        message = (
            f"Transcript text goes into {masks.message(path)} in {masks.project(project.path)}, and {hazard.harm}."
        )
        remedy = _adding(hazard.remedy, masks) or "Take files.note out of the settings, and a safe place is chosen."
        yield Finding("projects", "warning", message, remedy)


def _detour(project: ProjectFacts, masks: Masks) -> Finding:
    (path, why, remedy), name = project.placement, masks.project(project.path)
    if path:
        return Finding("projects", "note", f"The note goes into {path.rpartition('/')[0]}/ in {name}, since {why}.")
    where = f" It is {masks.note(project.stored_note)}" * bool(project.stored_note)
    advice = _adding(remedy, masks, " to bring it back") or "`ctxwatchd resume` there prints it."
    return Finding("projects", "note", f"The note stays out of {name}, since {why}.{where}", advice)


def _adding(remedy: str, masks: Masks, purpose: str = "") -> str:
    if "../" in remedy and not masks.reveals:  # a line for a folder above holds the project's name
        return "`ctxwatchd doctor --names` says which line to add."
    return remedy and f"Add {masks.message(remedy)}{purpose}."
