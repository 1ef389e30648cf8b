"""The demo's script. Only the agent's side is invented: every figure, alert and note is awaited from the daemon."""

from ctxwatchd.agents.claude_code.invented import InventedSession
from ctxwatchd.demo.sandbox import Sandbox
from ctxwatchd.demo.stage import Stage

_BRANCH = "vat"
_REQUEST = "Add VAT to the checkout totals. Never change the prices in the fixtures."
_TASKS = ("Add a VAT rate for each country", "Show VAT in the cart total", "Print VAT on invoices")
_TEST = "pytest tests/test_cart.py"
_FAILURE = "FAILED tests/test_cart.py::test_total - AssertionError: assert 1189 == 1190\n1 failed, 11 passed in 0.4s"
_ATTEMPTS = ("int(net * rate)", "round(net * rate)", "math.floor(net * rate)", "net * rate // 1")


class Story:
    def __init__(self, box: Sandbox, stage: Stage) -> None:
        self._box, self._stage = box, stage
        self._project = box.home / "shop"
        self._project.mkdir()
        if box.git("init", "--quiet", cwd=self._project) is None:
            (self._project / "cart.py").touch()  # an empty folder gets no note
        self._agent = InventedSession(box.home, self._project, _BRANCH)
        self._process = box.start_stand_in()
        self._agent.run_as(self._process.pid)
        self._limit = 0

    def play(self) -> None:
        self._gauge_rises()
        self._note_appears()
        self._agent_waits()
        self._agent_gets_stuck()
        self._agent_dies()
        self._next_agent_carries_on()

    def _gauge_rises(self) -> None:
        agent = self._agent
        self._stage.chapter("1. An agent works, and its context fills")
        self._stage.tell(f'You: "{_REQUEST}"')
        agent.prompt(_REQUEST)
        self._plan(done=0)
        self._gauge("plans three tasks")
        for percent, name in ((23, "shop/cart.py"), (35, "shop/invoice.py")):
            self._fill(percent)
            agent.read(name)
            self._gauge(f"reads {name}")
        self._fill(44)
        agent.say("I decided to keep amounts in integer cents, because floats would drift in the totals.")
        agent.edit("shop/rates.py", "RATES = {}", 'RATES = {"DE": 0.19, "FR": 0.20}')
        self._plan(done=1)
        self._gauge("edits shop/rates.py")

    def _note_appears(self) -> None:
        self._stage.chapter("2. From 50% on there is a recovery note, written in silence")
        self._fill(52)
        self._agent.read("tests/test_cart.py")
        self._gauge("reads tests/test_cart.py")
        self._box.view(self._agent.id, "the note", lambda view: (view.note or "").startswith(f"{self._project}/"))
        self._stage.command("ls memory", self._box.run(("ls", "memory"), self._project).stdout, 0.3)
        if (changes := self._box.git("status", "--short", cwd=self._project)) is not None:
            self._stage.command("git status --short", changes, 0.3)

    def _agent_waits(self) -> None:
        self._stage.chapter("3. It waits for permission; after a minute (here at once) you are told")
        self._agent.ask_permission("alembic upgrade head")
        self._stage.notification(self._box.notification("permission"))
        self._agent.shell_ends("Running upgrade 41 -> 42")
        self._box.view(self._agent.id, "the answer", lambda view: not view.needs)

    def _agent_gets_stuck(self) -> None:
        agent = self._agent
        self._stage.chapter("4. Three fixes, the same failure: it is stuck")
        for percent, old, new in zip((54, 56, 58), _ATTEMPTS, _ATTEMPTS[1:], strict=False):
            self._fill(percent)
            agent.edit("shop/cart.py", old, new)
            agent.shell(_TEST, _FAILURE, fails=True)
            self._gauge("edits shop/cart.py; test_total fails")
        self._stage.notification(self._box.notification("stuck"))

    def _agent_dies(self) -> None:
        self._stage.chapter("5. It fills up, and then its process is killed")
        self._fill(83)
        self._agent.say("Each line is rounded by itself, so a cent gets lost. Next I will round once, on the sum.")
        self._agent.read("logs/checkout.log")
        self._gauge("reads a huge log")
        self._stage.notification(self._box.notification("danger"))
        self._box.view(self._agent.id, "the agent's process", lambda view: view.pid)
        self._process.kill()
        self._process.wait()
        self._box.notification("crash")
        self._box.view(self._agent.id, "the crash", lambda view: view.state == "crashed")
        self._run("status", 1.3)

    def _next_agent_carries_on(self) -> None:
        self._stage.chapter("6. The next agent starts from the note")
        note = self._run("resume", 1)
        agent = self._agent = InventedSession(self._box.home, self._project, _BRANCH)
        self._stage.tell('\nA new session, such as: claude "$(ctxwatchd resume)"')
        agent.prompt(note)
        self._fill(12)
        agent.edit("shop/cart.py", _ATTEMPTS[-1], "round(sum(lines) * rate)")
        self._gauge("rounds once, as the note says")
        self._fill(14)
        agent.shell(_TEST, "12 passed in 0.4s")
        self._gauge("12 tests pass")

    def _plan(self, done: int) -> None:
        states = ["completed"] * done + ["in_progress"] + ["pending"] * len(_TASKS)
        self._agent.plan(dict(zip(_TASKS, states, strict=False)))

    def _fill(self, percent: int) -> None:
        """Fills to a share of the limit that the daemon found, so the story holds when the model table changes."""
        self._agent.tokens = self._limit * percent // 100

    def _gauge(self, doing: str) -> None:
        tokens = self._agent.tokens
        view = self._box.view(self._agent.id, f"{tokens:,} tokens", lambda view: view.tokens == tokens)
        self._limit = view.limit
        self._stage.gauge(view, doing)

    def _run(self, command: str, seconds: float) -> str:
        output = self._box.ctxwatchd(command, cwd=self._project, **self._stage.terminal_variables)
        self._stage.command(f"ctxwatchd {command}", output, seconds)
        return output
