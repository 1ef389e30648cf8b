"""What git says about a session's worktree at one moment. All text in it is safe."""

from msgspec import Struct, field


class Worktree(Struct, kw_only=True):
    version: int = 1
    root: str = ""
    branch: str = ""  # empty when HEAD is detached
    head: str = ""  # empty before the first commit
    changed: dict[str, str] = field(default_factory=dict)  # or untracked; each with a stand-in for its content
    is_whole: bool = True  # whether `changed` lists them all
    clean: list[str] = field(default_factory=list)  # of the files that were asked about, those that stand as in HEAD
    unseen: list[str] = field(default_factory=list)  # and those that exist where git does not look
    stashes: dict[str, str] = field(default_factory=dict)  # id and subject, the newest first
    seen: float = 0.0
    steps: int = 0  # of the session at that moment


class History(Struct):
    """What lies between an earlier HEAD and the present one."""

    commits: list[str] = field(default_factory=list)  # id and subject, the newest first
    files: list[str] = field(default_factory=list)
    is_rewritten: bool = False  # the earlier HEAD is no ancestor of the present one


def inside(root: str, whole: str) -> str:
    """An absolute path as git names it; empty if it lies elsewhere."""
    return whole.removeprefix(f"{root}/") if whole.startswith(f"{root}/") else ""
