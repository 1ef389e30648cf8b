import shutil

from tests.support import codex
from tests.support.claude import Transcript
from tests.support.daemon import AgentProcess
from tests.support.fake_programs import FakePrograms
from tests.support.programs import ctxwatchd, wait_for
from tests.support.recordings import append
from tests.support.tmux import attached, claude_code_in


def test_it_switches_to_the_most_urgent_session_or_to_the_one_named(project):
    with attached() as tmux:
        asking = Transcript(project).prompt("Add VAT.").call("Bash", {"command": "make"})
        pane, (other, _) = claude_code_in(tmux, asking), tmux.window("cat")
        calm = Transcript(project).turn()
        agent = AgentProcess(calm).says("idle", tmux=f"0:@2.{other}")  # no child of that pane, as in a container

        ctxwatchd("go")
        assert tmux.active_pane() == pane
        ctxwatchd("go", calm.id[:8])
        assert tmux.active_pane() == other
        agent.kill()


def test_an_agent_that_names_no_process_is_found_by_its_program_and_folder(project, home, monkeypatch):
    fakes = FakePrograms(home / "bin", monkeypatch)
    fakes.add("pi", "read line")
    prompt = {"type": "message", "id": "a", "parentId": None, "message": {"role": "user", "content": "Add VAT."}}
    append(home / ".pi/agent/sessions/shop/1_p1.jsonl", {"type": "session", "id": "p1", "cwd": str(project)}, prompt)
    with attached() as tmux:
        tmux.window(fakes.folder / "pi", cwd=home)
        pane, _ = tmux.window(fakes.folder / "pi", cwd=project)
        wait_for(lambda: len(fakes.calls()) == 2)

        ctxwatchd("go", "p1")

        assert tmux.active_pane() == pane


def test_without_a_pane_it_prints_the_way_back(home):
    (folder := home / "it's mine").mkdir()
    codex.rollout(codex.prompt("Add VAT."), cwd=str(folder))

    assert ctxwatchd("go", "T1").stdout == f"""cd '{home}/it'"'"'s mine' && codex resume T1\n"""
    shutil.rmtree(folder)
    assert "is gone" in ctxwatchd("go", "T1", status=1).stderr
