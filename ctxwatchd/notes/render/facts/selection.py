"""Chooses the facts that say the most in a given number of characters, and lays them out as list items."""

import heapq
import math
from collections.abc import Iterable, Sequence
from itertools import chain, groupby, pairwise
from operator import attrgetter

from msgspec import Struct

from ctxwatchd.text.markdown import inline, item
from ctxwatchd.text.sentences import join, shorten
from ctxwatchd.text.terms import words_and_names

_ESSENTIAL_SHARE = 0.3  # of the room left, for one essential fact; so a long prompt cannot crowd out the rest
_MIN_ESSENTIAL_CHARS = 40
_NAME_WEIGHT = 2.5  # against 1 for a plain word
_KNOWN_WEIGHT = 0.35  # of a term that the note has already
_REPEAT = 0.75  # of a fact's terms, found in one other
_REWORDED = 0.5  # enough for a fact with several names, of which none is new
_MIN_CONTENT = 4  # "Found it." and "All clean." say nothing alone
_FOCUS_BONUS = 1.0
_MIN_VALUE = 0.45  # below this, white space reads better
_LEAD_PAID = 0.8  # a fact this far below may still rise, once another has paid for its label and its lead
_CLOSE_ENOUGH = 0.9  # to the best, for a fact to be taken without weighing the others again
_FIXED_COST = 60  # characters added to each fact's price, so that fragments do not win by being short
_CROWDED_CHARS = 2_500  # spent on one passage, they halve the value of its other sentences
_MAX_RUN_ON_CHARS = 240
_SHORT_LABEL_CHARS = 10  # a longer one is not said twice
_GAP = " … "
_ITEM = attrgetter("section", "order", "label")


class Fact(Struct, eq=False):
    """Facts with the same section, order and label share one list item."""

    section: str
    label: str  # our words; says who said it, or what kind of thing it is
    text: str  # safe text, not yet quoted for Markdown
    order: float = 0
    worth: float = 1.0
    position: int = 0  # within the item
    lead: "Fact | None" = None  # brought in with this one
    context: str = ""  # a line of ours under the item
    essential: int = 0  # if set, it is placed before all others, lowest first
    listing: bool = False  # one of a list of names: joined with commas, and no repeat for being mentioned elsewhere
    starts_line: bool = False  # it began a list item in its source
    verbatim: bool = False  # it counts however short, and is a repeat only if its very words are
    fresh: bool = False  # it is about the present work, so facts that share its terms count for more
    peers: "Sequence[Fact]" = ()  # the items of a short numbered list come in together
    continues: bool = False  # its numbered list goes on
    words: frozenset[str] = frozenset()  # with `names`, its terms; worked out from the text if not given
    names: frozenset[str] = frozenset()


class _Choice:
    def __init__(self, facts: Sequence[Fact], room: int, free_sections: Iterable[str], focus: str) -> None:
        self.room = room
        self.chosen: dict[Fact, None] = {}
        self._items: dict[tuple[str, float, str], int] = {}  # characters spent on each
        self._sections = set(free_sections)
        self._said: set[str] = set()
        self._prose: list[Fact] = []
        self._focus = set(chain(*words_and_names(focus)))
        for fact in facts:
            if not (fact.listing or fact.words or fact.names):
                fact.words, fact.names = words_and_names(f"{fact.text} {fact.context.partition(': ')[2]}")
            if fact.fresh:
                self._focus.update(fact.words, fact.names)

    def cost(self, fact: Fact) -> int:
        price = 0 if (fact.section, fact.order, fact.label) in self._items else len(fact.label) + 2
        if fact.section not in self._sections:
            price += len(fact.section) + len("\n## \n")
        one: Fact | None = fact
        while one and one not in self.chosen:
            price += len(one.text) + len(one.context) + (6 if one.starts_line else 2)
            one = one.lead
        return price

    def value(self, fact: Fact) -> float:
        """Worth for each character, falling as other facts say the same."""
        if fact.listing:
            return fact.worth
        words, names = fact.words, fact.names
        total = len(words) + _NAME_WEIGHT * len(names)
        if fact.verbatim:
            new = total = max(total, 2 * _MIN_CONTENT)
        elif total < _MIN_CONTENT:
            return 0
        else:
            new = len(words - self._said) + _NAME_WEIGHT * len(names - self._said)
        content = new + _KNOWN_WEIGHT * (total - new)
        relevance = 1 + _FOCUS_BONUS * (len(words & self._focus) + _NAME_WEIGHT * len(names & self._focus)) / total
        crowding = 1 + self._items.get((fact.section, fact.order, fact.label), 0) / _CROWDED_CHARS
        return fact.worth * relevance / crowding * content * math.sqrt(10 / (total * (self.cost(fact) + _FIXED_COST)))

    def repeats(self, fact: Fact) -> bool:
        """Known names in a new relation are news; only a single fact that says it all makes this one a repeat."""
        if fact.verbatim:  # "Use npm" and "never use npm" have the same terms
            return len(fact.text) > _MIN_ESSENTIAL_CHARS and any(fact.text in other.text for other in self.chosen)
        words, names = fact.words & self._said, fact.names & self._said
        share = _REWORDED if len(names) == len(fact.names) > 1 else _REPEAT
        enough = share * (len(fact.words) + _NAME_WEIGHT * len(fact.names))
        if fact.listing or len(words) + _NAME_WEIGHT * len(names) < enough:
            return False
        return any(len(words & one.words) + _NAME_WEIGHT * len(names & one.names) >= enough for one in self._prose)

    def take(self, fact: Fact) -> None:
        if fact in self.chosen or (cost := self.cost(fact)) > self.room:
            return
        self.room -= cost
        item = _ITEM(fact)
        self._items[item] = self._items.get(item, 0) + cost
        self._sections.add(fact.section)
        taken = []
        one: Fact | None = fact
        while one and one not in self.chosen:
            taken.append(one)
            self.chosen[one] = None
            if not one.listing and not one.text.startswith("`"):
                self._said.update(one.words, one.names)
                self._prose.append(one)
            one = one.lead
        for one in taken:
            for peer in one.peers:
                self.take(peer)

    def take_shortened(self, fact: Fact) -> None:
        allowed = min(self.room, max(int(self.room * _ESSENTIAL_SHARE), 6 * _MIN_ESSENTIAL_CHARS))
        if self.cost(fact) > allowed:
            fact.context = shorten(fact.context, allowed // 2) if allowed > 4 * _MIN_ESSENTIAL_CHARS else ""
            if (excess := self.cost(fact) - allowed) > 0:
                if len(fact.text) - excess < _MIN_ESSENTIAL_CHARS:
                    return
                fact.text = shorten(fact.text, len(fact.text) - excess)
        self.take(fact)


def choose(facts: Sequence[Fact], room: int, free_sections: Iterable[str] = (), focus: str = "") -> list[Fact]:
    """`room` pays for the items, and for the heading of each section that is not among `free_sections`.

    Escapes for Markdown are not counted, so the caller checks the length of what it lays out.
    """
    choice = _Choice(facts, room, free_sections, focus)
    for fact in sorted((fact for fact in facts if fact.essential), key=attrgetter("essential")):
        choice.take_shortened(fact)
    values = ((-choice.value(fact), index) for index, fact in enumerate(facts) if fact.worth and not fact.essential)
    queue = sorted(entry for entry in values if -entry[0] >= _MIN_VALUE * _LEAD_PAID)
    while queue and choice.room > _MIN_ESSENTIAL_CHARS:
        fact = facts[index := heapq.heappop(queue)[1]]
        if len(fact.text) > choice.room or fact in choice.chosen or (value := choice.value(fact)) < _MIN_VALUE:
            continue
        if queue and value < -queue[0][0] * _CLOSE_ENOUGH:
            heapq.heappush(queue, (-value, index))
        elif not choice.repeats(fact):
            choice.take(fact)
    return list(choice.chosen)


def lay_out(chosen: Iterable[Fact], sections: Iterable[str], fixed: Iterable[str] = (), empty: str = "") -> str:
    """Each section that has facts, under its heading. Those in `fixed` appear regardless, with the line `empty`."""
    items: dict[str, list[str]] = {section: [] for section in sections}
    ordered = sorted(chosen, key=attrgetter("section", "order", "label", "position"))
    for (section, _, _), facts in groupby(ordered, key=_ITEM):
        if section in items:
            items[section].append(_item(list(facts)))
    return "".join(f"\n## {name}\n{''.join(lines) or empty}" for name, lines in items.items() if lines or name in fixed)


def _item(facts: list[Fact]) -> str:
    """A long passage keeps its list items on lines of their own."""
    long = len(facts) > 1 and sum(f.starts_line for f in facts) > 1
    long = long and sum(len(fact.text) for fact in facts) > _MAX_RUN_ON_CHARS
    lines: list[list[Fact]] = [[]]
    for fact in facts:
        if long and (fact.starts_line or (len(lines) > 1 and fact.lead not in lines[-1])):
            lines.append([])
        lines[-1].append(fact)
    text = f"- {facts[0].label}{inline(_run_on(lines[0]))}".rstrip()
    head = lines[0]
    for line in lines[1:]:
        first = line[0]
        if not (first.starts_line or first.lead) and len(first.label) <= _SHORT_LABEL_CHARS:
            # Prose that follows a list is no item of it.
            head, text = line, f"{text}\n- {first.label}{inline(_run_on(line))}"
        else:
            nested = first.lead is not None and first.lead not in head
            text += f"\n{'    ' if nested else '  '}- {item(_run_on(line))}"
    if text.endswith(":"):  # what it introduced is not here
        text = text[:-1] + "."
    if next((fact.continues for fact in reversed(facts) if fact.starts_line), False):
        text = text.removesuffix(" …") + " …"
    return text + "".join(f"\n  {inline(fact.context)}" for fact in facts if fact.context) + "\n"


def _run_on(facts: list[Fact]) -> str:
    text = facts[0].text if facts else ""
    for before, fact in pairwise(facts):
        if fact.listing:
            text += f", {fact.text}"
        elif fact.position == before.position + 1 or fact.lead is before or fact.starts_line:
            text = join(text, fact.text)
        else:
            text = text.removesuffix(" …") + _GAP + fact.text
    return text
