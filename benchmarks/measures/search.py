"""How long `search` takes over one large transcript."""

from collections.abc import Iterator
from statistics import median

from benchmarks.home import PROGRAM, temporary_home
from benchmarks.options import Options
from benchmarks.table import MB, Row

_RUNS = 3
_TARGET_SECONDS = 2
# Every line holds the second as a field's name, so all are decoded.
_WORDS = {"a rare word": "needle", "a word in every line": "session"}


def measure(options: Options) -> Iterator[Row]:
    size = options.scaled(100 * MB)
    with temporary_home() as home:
        session = home.session(size)
        for name, word in _WORDS.items():
            # Finding nothing is a failure to the command, and none to the measure.
            command = ["sh", "-c", '"$0" search --session "$1" "$2" 2>&1 | grep -E "line|no message"', str(PROGRAM)]
            seconds = median(home.run([*command, session.id, word]).wall for _ in range(_RUNS))
            title = f"`search` for {name}, in {size / MB:.0f} MB"
            yield Row(title, f"{seconds:.2f} s", f"Under {_TARGET_SECONDS} s", seconds < _TARGET_SECONDS)
