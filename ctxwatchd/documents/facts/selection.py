"""Chooses the facts that say the most in a given number of characters, and lays them out as list items."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise

from msgspec import Struct, field

from ctxwatchd.text.markdown import inline, item
from ctxwatchd.text.sentences import join, shorten
from ctxwatchd.text.terms import terms

_ESSENTIAL_SHARE = 0.3  # of the room left, for one essential fact; so a long prompt cannot crowd out the rest
_MIN_ESSENTIAL_CHARS = 40
_NAME_WEIGHT = 2.5  # against 1 for a plain word
_KNOWN_WEIGHT = 0.35  # of a term that the note has already
_REPEAT = 0.75  # of a fact's terms, found in one other
_MIN_CONTENT = 4  # "Found it." and "All clean." say nothing alone
_FOCUS_BONUS = 1.0
_MIN_VALUE = 0.45  # below this, white space reads better
_FIXED_COST = 60  # characters added to each fact's price, so that fragments do not win by being short
_CROWDED_CHARS = 2_500  # spent on one passage, they halve the value of its other sentences
_MAX_RUN_ON_CHARS = 240
_GAP = " … "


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
    words: dict[str, bool] = field(default_factory=dict)

    @property
    def item(self) -> tuple[str, float, str]:
        return self.section, self.order, self.label


class _Choice:
    def __init__(self, facts: Sequence[Fact], room: int, free_sections: Iterable[str], focus: str) -> None:
        self.room = room
        self.chosen: dict[Fact, None] = {}
        self._items: Counter[tuple[str, float, str]] = Counter()  # characters spent on each
        self._sections = set(free_sections)
        self._said: set[str] = set()
        self._prose: list[dict[str, bool]] = []
        self._focus = terms(focus)
        for fact in facts:
            fact.words = terms(f"{fact.text} {fact.context.partition(': ')[2]}")
        # A name that the session keeps coming back to is central to it.
        self._mentions = Counter(word for _, word in {(f.order, word) for f in facts for word in f.words})

    def cost(self, fact: Fact) -> int:
        chain = self._with_leads(fact)
        price = sum(len(inline(one.text)) + len(one.context) + 2 + 4 * one.starts_line for one in chain)
        if fact.item not in self._items:
            price += len(fact.label) + 2
        if fact.section not in self._sections:
            price += len(fact.section) + len("\n## \n")
        return price

    def value(self, fact: Fact) -> float:
        """Worth for each character, falling as other facts say the same."""
        if fact.listing:
            return fact.worth
        weights = {word: self._weight(word, is_name) for word, is_name in fact.words.items()}
        total = sum(weights.values())
        new = sum(weight for word, weight in weights.items() if word not in self._said)
        if fact.verbatim:
            # "Use npm" and "never use npm" have the same terms.
            if len(fact.text) > _MIN_ESSENTIAL_CHARS and any(fact.text in other.text for other in self.chosen):
                return 0
            new = total = max(total, 2 * _MIN_CONTENT)
        elif total < _MIN_CONTENT or (new < total * (1 - _REPEAT) and self._repeats(weights, total)):
            return 0
        content = new + _KNOWN_WEIGHT * (total - new)
        relevance = 1 + _FOCUS_BONUS * sum(weight for word, weight in weights.items() if word in self._focus) / total
        density = content / (self.cost(fact) + _FIXED_COST)
        crowding = 1 + self._items[fact.item] / _CROWDED_CHARS
        return fact.worth * relevance / crowding * math.sqrt(10 * density * content / total)

    def _repeats(self, weights: dict[str, float], total: float) -> bool:
        """Known names in a new relation are news; only a single fact that says it all makes this one a repeat."""
        return any(sum(w for word, w in weights.items() if word in said) >= _REPEAT * total for said in self._prose)

    def take(self, fact: Fact) -> None:
        cost = self.cost(fact)
        if cost > self.room:
            return
        self.room -= cost
        for one in self._with_leads(fact):
            self.chosen[one] = None
            if not one.listing and not one.text.startswith("`"):
                self._said.update(one.words)
                self._prose.append(one.words)
        self._items[fact.item] += cost
        self._sections.add(fact.section)

    def take_shortened(self, fact: Fact) -> None:
        allowed = min(self.room, max(int(self.room * _ESSENTIAL_SHARE), 6 * _MIN_ESSENTIAL_CHARS))
        if self.cost(fact) > allowed:
            fact.context = shorten(fact.context, allowed // 2) if allowed > 4 * _MIN_ESSENTIAL_CHARS else ""
        if (excess := self.cost(fact) - allowed) > 0:
            limit = int(len(fact.text) * (1 - excess / max(len(inline(fact.text)), 1)))
            if limit < _MIN_ESSENTIAL_CHARS:
                return
            fact.text = shorten(fact.text, limit)
        self.take(fact)

    def _weight(self, word: str, is_name: bool) -> float:
        return _NAME_WEIGHT * (1 + math.log(self._mentions[word]) / 3) if is_name else 1

    def _with_leads(self, fact: Fact | None) -> list[Fact]:
        chain = []
        while fact and fact not in self.chosen:
            chain.append(fact)
            fact = fact.lead
        return chain


def choose(facts: Sequence[Fact], room: int, free_sections: Iterable[str] = (), focus: str = "") -> list[Fact]:
    """`room` pays for the items, and for the heading of each section that is not among `free_sections`."""
    choice = _Choice(facts, room, free_sections, focus)
    for fact in sorted((fact for fact in facts if fact.essential), key=lambda fact: fact.essential):
        choice.take_shortened(fact)
    queue = [(-choice.value(fact), index) for index, fact in enumerate(facts) if fact.worth and not fact.essential]
    heapq.heapify(queue)
    while queue and choice.room > _MIN_ESSENTIAL_CHARS // 2:
        _, index = heapq.heappop(queue)
        if facts[index] in choice.chosen or (value := choice.value(facts[index])) < _MIN_VALUE:
            continue
        if queue and value < -queue[0][0]:
            heapq.heappush(queue, (-value, index))
        else:
            choice.take(facts[index])
    return list(choice.chosen)


def lay_out(chosen: Iterable[Fact], sections: Iterable[str], fixed: Iterable[str] = (), empty: str = "") -> str:
    """Each section that has facts, under its heading. Those in `fixed` appear regardless, with the line `empty`."""
    ordered = sorted(chosen, key=lambda fact: (fact.order, fact.label, fact.position))
    text = ""
    for section in sections:
        items = groupby((fact for fact in ordered if fact.section == section), key=lambda fact: fact.item)
        lines = "".join(_item(list(facts)) for _, facts in items)
        if lines or section in fixed:
            text += f"\n## {section}\n{lines or empty}"
    return text


def _item(facts: list[Fact]) -> str:
    """A long passage keeps its list items on lines of their own."""
    long = sum(len(fact.text) for fact in facts) > _MAX_RUN_ON_CHARS and sum(f.starts_line for f in facts) > 1
    lines: list[list[Fact]] = [[]]
    for fact in facts:
        if long and (fact.starts_line or (len(lines) > 1 and fact.lead not in lines[-1])):
            lines.append([])
        lines[-1].append(fact)
    text = f"- {facts[0].label}{inline(_run_on(lines[0]))}".rstrip()
    for line in lines[1:]:
        nested = line[0].lead is not None and line[0].lead not in lines[0]
        text += f"\n{'    ' if nested else '  '}- {item(_run_on(line))}"
    if text.endswith(":"):  # what it introduced is not here
        text = text[:-1] + "."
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
