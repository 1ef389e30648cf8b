"""Every alternative of every output pattern is needed by a sample in `samples.txt`, which gives its verdict."""

import re
from pathlib import Path

import pytest

from ctxwatchd.shell import absence, output, progress


def scanned(text, failed):
    found = output.scan(text, failed=failed)
    parts = [f"test {name}" for name in found.tests] + ["error"] * len(found.errors)
    parts += [f"{found.count} failed" if found.count else "verdict"] * bool(found.verdicts)
    return ", ".join(parts + [f"{found.passed} passed"] * bool(found.passed))


def lead(text):
    return output.lead_error(output.scan(text, failed=True), text)


READERS = {
    "after a clean exit": lambda text: scanned(text, False),
    "after a failure": lambda text: scanned(text, True),
    "lead": lead,
    "place": lambda text: output.place_of(lead(text), text),
    "telling": lambda text: output.telling_line(text.split("\n")),
    "normalised": output.normalised,
    "exception": output.exception_in,
    "crash": output.is_crash,
    "success": output.shows_success,
    "figures": lambda text: " ".join(f"{figure:g}" for figure in progress.figures_in([text])),
    "finished": lambda text: progress.finished(f"error\n{text}", ""),
    "carried on": lambda text: progress.carried_on(f"error\n{text}"),
    "serving": progress.is_serving,
    "echoed status": progress.echoed_status,
    "HTTP status": progress.http_status,
    "terminated": progress.was_terminated,
    "opens with an error": progress.opens_with_error,
    "doubt": progress.ends_in_doubt,
    "commits": lambda text: " ".join(map(" ".join, progress.commits_in(text))),
    "pull request": progress.pull_request_in,
    "missing": lambda text: " ".join(absence.missing_names(text)),
    "branch": progress.branch_in,
    "machine": absence.blames_the_machine,
    "barred": absence.is_barred,
    "throwaway": progress.is_throwaway,
    "not started": progress.did_not_start,
    "no file": absence.lacks_file,
    "changed": absence.file_has_changed,
    "no match": absence.text_is_missing,
}


def samples():
    reader = verdict = None
    for line in Path(__file__).with_name("samples.txt").read_text().splitlines():
        if line.startswith("== "):
            reader = line[3:]
        elif line.startswith("=> "):
            verdict = line[3:]
        elif line.startswith("  "):
            yield reader, line[2:].replace("⏎", "\n").replace("⇥", "\t"), verdict


SAMPLES = list(samples())


def verdict_of(reader, text):
    found = READERS[reader](text)
    return "yes" if found is True else "no" if found in (False, None, "") else str(found)


def alternatives(source):
    """The span of each branch of each `|`, at any depth."""
    groups = [[0]]
    for token in re.finditer(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\((?:\?(?:<?[=!]|[a-z]*:|>))?|[)|]|\Z", source):
        if token[0].startswith("("):
            groups.append([token.end()])
        elif token[0] == "|":
            groups[-1] += [token.start(), token.end()]
        elif token[0] in (")", "") and len(edges := [*groups.pop(), token.start()]) > 2:
            yield from zip(edges[::2], edges[1::2], strict=True)


def weakened(value):
    """Each way to take one alternative out of a pattern, or one word out of a list of them."""
    if isinstance(value, tuple):
        yield from ((word, tuple(other for other in value if other != word)) for word in value)
        return
    source = value.pattern
    flags = re.match(r"(?:\(\?[a-z]+\))?", source)[0]
    for start, end in alternatives(source):
        at = max(start, len(flags))
        # In a lookbehind every branch must keep its width, which a failing assertion does.
        yield source[at:end], re.compile(f"{source[:at]}(?!){source[at:]}", value.flags)
    yield "all of it", re.compile(f"{flags}(?!)(?:{source[len(flags) :]})", value.flags)


RULES = [
    (module, name)
    for module in (output, progress, absence)
    for name, value in vars(module).items()
    if isinstance(value, re.Pattern | tuple) and name[1:].isupper()
]


def test_each_sample_has_its_verdict():
    wrong = [(text, verdict, got) for reader, text, verdict in SAMPLES if (got := verdict_of(reader, text)) != verdict]

    assert not wrong, "\n".join(map(repr, wrong))


@pytest.mark.parametrize(("module", "name"), RULES, ids=[name for _, name in RULES])
def test_no_alternative_lacks_a_sample(module, name, monkeypatch):
    before, idle = [verdict_of(reader, text) for reader, text, _ in SAMPLES], []
    for alternative, value in weakened(getattr(module, name)):
        monkeypatch.setattr(module, name, value)
        if all(verdict_of(reader, text) == was for (reader, text, _), was in zip(SAMPLES, before, strict=True)):
            idle.append(alternative)

    assert not idle, "give these a sample, or delete them: " + "   ".join(idle)


def test_alternatives_are_found_at_any_depth_and_not_in_a_class():
    source = r"a(?:b|[|(]c)|\|d"

    assert [source[start:end] for start, end in alternatives(source)] == ["b", "[|(]c", "a(?:b|[|(]c)", r"\|d"]
