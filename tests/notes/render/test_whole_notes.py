"""Whole notes of invented sessions. After a change, `PIN_NOTES=1 pytest` writes them anew: read the difference."""

import os
from pathlib import Path

import pytest

from tests.support.claude import Transcript
from tests.support.notes import REFUSED, note_of

ROOT = Path(__file__).parents[3]
SHOP = "/home/dev/shop"


def crash_in_the_second_task():
    transcript = Transcript().prompt("The product search ignores accents. Use uv for everything.")
    transcript.shell("pytest -q", "bash: pytest: command not found", code=127).shell("uv run pytest -q", "41 passed")
    transcript.edit(f"{SHOP}/shop/search.py").shell("git commit -am x", "[main 9c1d2e3] Fold accents in search\n")
    transcript.reply("Search now folds accents, so `cafe` finds `café`.")
    transcript.prompt("Add discount codes to the checkout:\n- percent or fixed\n- one per order")
    transcript.todos(Add_the_coupons_table="completed", Apply_codes_to_the_total="in_progress", Add_the_field="pending")
    transcript.call("Bash", {"command": "alembic downgrade base"})
    transcript.result(REFUSED + "never drop tables in the dev database", error=True).edit(f"{SHOP}/shop/models.py")
    transcript.shell(
        "uv run pytest -q", "FAILED tests/test_cart.py::test_total - assert 4199 == 4200\n1 failed", code=1
    )
    transcript.say("The root cause is that `round_total` truncates before the discount. I'll move the rounding last.")
    return transcript.call("Edit", {"file_path": f"{SHOP}/shop/cart.py", "old_string": "a", "new_string": "b"})


def a_fix_that_did_not_help():
    transcript = Transcript().prompt("Uploads over 10 MB hang for ever in the admin panel.")
    transcript.edit(f"{SHOP}/nginx.conf").reply("Fixed. The cause was `client_max_body_size`, which is now 50 MB.")
    transcript.prompt("It still hangs:\n```\nworker 3: TimeoutError: scan_file took 30s\n```")
    transcript.shell("git stash", "Saved working directory").read(f"{SHOP}/shop/scanner.py")
    transcript.say("The real problem is that `scan_file` holds `upload_lock` while it waits for the scanner.")
    return transcript.reply("Shall I move the scan into a background job, or only release the lock earlier?")


def a_finished_turn_in_japanese():
    transcript = Transcript().turn("返信は必ず日本語でお願いします。", "承知しました。")
    transcript.turn(
        "請求書のPDFに税率の内訳を載せたいです。", "方法は二つあります。\n1. 明細の各行に載せる\n2. 末尾の表にまとめる"
    )
    transcript.prompt("2").edit(f"{SHOP}/shop/invoice.py").shell("pytest", "12 passed in 0.4s")
    return transcript.reply("`invoice.py` の末尾に税率ごとの表を追加しました。\n\n残りの作業:\n- 翻訳\n- 見本の更新")


def whole_note(session):
    transcript = session()
    return note_of(transcript).replace(transcript.id, "9f07fa03")


@pytest.mark.parametrize("session", [crash_in_the_second_task, a_fix_that_did_not_help, a_finished_turn_in_japanese])
def test_the_note_is_as_expected(session):
    expected = ROOT / "tests/fixtures/notes" / f"{session.__name__}.md"
    if os.environ.get("PIN_NOTES"):
        expected.write_text(whole_note(session), encoding="utf-8")

    assert whole_note(session) == expected.read_text(encoding="utf-8")


def test_the_readme_shows_a_real_note():
    assert f"```markdown\n{whole_note(crash_in_the_second_task)}```" in (ROOT / "README.md").read_text(encoding="utf-8")
