"""The user's instructions that still bind.

A rule is a typed sentence that forbids or prescribes. It lasts if it speaks of always, of a preference or of the way
of working; otherwise it belongs to its task, and retires with it. A question, a permission and a request are no rules.
"""

import re

from msgspec import Struct, field

from ctxwatchd.session.ledger import cues
from ctxwatchd.session.ledger.binding import FOR_NOW, TERSE_LENGTH, Reach, ends, reach_of
from ctxwatchd.session.ledger.messages import Message
from ctxwatchd.text.sentences import is_question, length, pieces, shorten
from ctxwatchd.text.terms import terms

_MAX_RULES = 24
_RULE_CHARS = 300
_MAX_AMENDMENTS = 6
_ACKNOWLEDGEMENT_LENGTH = 200
_OPTION_LENGTH = 60
_SENTENCE_WORDS = 6  # with fewer, English can lack all of its commonest words too
# What follows "the docs say:", to the end of its paragraph.
_QUOTATION = re.compile(r"(?i)(?<!\bi )\b(?:says?|said|states|reads|wrote):\s*+(?s:.{0,2000}?)(?:\n\n|\Z)")


class Rule(Struct, array_like=True):
    text: str
    step: int  # of its message
    reach: Reach
    refusing: str = ""  # the call that it was the reason for turning down
    answering: str = ""  # the agent's offer that it declined


class Rules(Struct):
    kept: list[Rule] = field(default_factory=list)  # oldest first

    def hear(self, message: Message, *, opens_session: bool) -> None:
        if message.form == "document" or message.picks_option or not message.text:
            return
        # An answer repeats the agent's question before an arrow.
        own = message.text.rpartition(" → ")[2] if message.occasion == "answer" else message.text
        sentences = pieces(_QUOTATION.sub("\n", own) if ":" in own else own)
        found = [reach_of(sentence, message, opens_session=opens_session) for sentence in sentences]
        for index, (sentence, reach) in enumerate(zip(sentences, found, strict=True)):
            self.kept = [
                rule for rule in self.kept if rule.step == message.step or not ends(rule.text, sentence, reach)
            ]
            # An option that was picked is a decision. One that was typed out can be a rule.
            if reach == "lasting" or (reach and (message.occasion != "answer" or length(sentence) > _OPTION_LENGTH)):
                # So short a rule is quoted with the sentence after it.
                terse = length(sentence) < TERSE_LENGTH and not any(found[index + 1 : index + 2])
                self._add(" ".join(sentences[index : index + 1 + terse]), message, reach)
            elif _amends(message, sentence) and index < _MAX_AMENDMENTS:
                self._add(sentence, message, "task")
        is_reason = message.occasion == "refusal" and not any(map(is_question, sentences))
        if is_reason and not (self.of(message) or cues.ONE_ACTION(message.text) or message.goes_on):
            self._add(message.text, message, "task")

    def of(self, message: Message) -> list[Rule]:
        return [rule for rule in self.kept if rule.step == message.step]

    def hear_reply(self, message: Message, reply: str) -> None:
        """The agent only talked about a message, so it asked for no work. That marks a rule in any language."""
        if message.asks or message.pasted or message.form != "typed" or len(message.text) > _RULE_CHARS:
            return
        if message.thin and not self.of(message):
            return
        declines = cues.OBJECTION(message.text) and not cues.COMPLAINT(message.text)
        if not (declines or (length(reply) <= _ACKNOWLEDGEMENT_LENGTH and not is_question(reply))):
            return
        if own := self.of(message):
            for rule in own:
                rule.reach = "task" if FOR_NOW(rule.text) else "lasting"
        elif cues.TROUBLE(message.text) or cues.SMALL_TALK(message.text):
            return
        elif declines or _is_taken_as_a_rule(message, reply):
            self._add(message.text, message, "task" if FOR_NOW(message.text) else "lasting")

    def carry(self, rule: Rule) -> None:
        """A rule from an earlier note."""
        self.kept = [*[old for old in self.kept if old.text != rule.text][1 - _MAX_RULES :], rule]

    def retire(self, step: int) -> list[Rule]:
        """Takes out and returns those of the task that ended before `step`."""
        retired = [rule for rule in self.kept if rule.reach == "task" and rule.step < step]
        self.kept = [rule for rule in self.kept if rule not in retired]
        return retired

    def forget(self, lines: list[str]) -> None:
        """These lines have turned out to be a wrapper's."""
        wrapper = "\n".join(lines)
        self.kept = [rule for rule in self.kept if rule.text[:TERSE_LENGTH] not in wrapper]

    def withdraw(self, step: int) -> None:
        self.kept = [rule for rule in self.kept if rule.step < step]

    def _add(self, text: str, message: Message, reach: Reach) -> None:
        rule = Rule(shorten(text.lstrip("-*• "), _RULE_CHARS), message.step, reach)
        if message.occasion == "refusal":
            rule.refusing = message.context
        elif message.occasion == "answer":
            rule.answering = shorten(message.text.rpartition(" → ")[0], _RULE_CHARS)
        elif cues.OBJECTION(text):
            rule.answering = message.context
        self.kept.append(rule)
        if len(self.kept) > _MAX_RULES:  # the first rules are often the ground rules, so the middle gives way
            self.kept.remove(min(self.kept[_MAX_RULES // 3 :], key=lambda rule: rule.reach == "lasting"))


def _amends(message: Message, sentence: str) -> bool:
    """What the user wants otherwise in a plan binds the work that follows."""
    if not message.amends_plan or message.occasion == "answer" or message.thin or message.pasted:
        return False
    return not (is_question(sentence) or cues.ASSENT(sentence) or len(terms(sentence)) == 0)


def _is_taken_as_a_rule(message: Message, reply: str) -> bool:
    if _is_foreign(message.text) and message.occasion != "request":  # no cue can be expected, and it corrects
        return True
    return cues.PROMISE(reply) or (cues.UNDERSTOOD(reply) and not cues.TELLS_NEWS(message.text))


def _is_foreign(text: str) -> bool:
    """Whether it is a sentence, and not an English one."""
    accented = not text.isascii() and any(letter > "z" and letter.isalpha() for letter in text)
    return (accented or len(text.split()) >= _SENTENCE_WORDS) and text[0] != "/" and not cues.ENGLISH(text)
