"""Where Pi keeps its sessions, and the settings that give its window and trigger."""

from pathlib import Path
from typing import Any

from ctxwatchd.agents.base import Agent, Environment, Start, folder_from, profiles_beside, read_object
from ctxwatchd.agents.common.records import as_count, as_object, as_objects, as_text
from ctxwatchd.agents.pi.decoder import PiDecoder
from ctxwatchd.session.capacity import Trigger


class Pi(Agent):
    name = "pi"
    title = "Pi"
    decoder = PiDecoder
    start = Start("pi", (), "--session {path}", private_way="file")
    depth = 1
    folder_variables = ("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR")

    def roots(self, home: Path, environment: Environment) -> list[Path]:
        usual = home / ".pi/agent"
        own = folder_from(environment, "PI_CODING_AGENT_DIR", usual)
        setting = as_text(read_object(own / "settings.json").get("sessionDir"))
        chosen = home / setting.removeprefix("~/") if setting.startswith(("/", "~/")) else own / "sessions"
        moved = folder_from(environment, "PI_CODING_AGENT_SESSION_DIR", chosen)
        others = (folder / "agent" for folder in profiles_beside(usual.parent, "agent/sessions"))
        folders = own, usual, *profiles_beside(usual, "sessions"), *others
        return list(dict.fromkeys((moved, *(folder / "sessions" for folder in folders))))

    def recognises(self, path: Path, records: list[dict[str, Any]]) -> bool:
        return any(
            (record.get("type") == "session" and record.keys() >= {"id", "cwd"})
            or (record.get("type") == "message" and "stopReason" in as_object(record.get("message")))
            for record in records
        )

    def configured_window(self, path: Path, environment: Environment, model: str) -> int | None:
        providers = as_object(read_object(_own_folder(path, environment) / "models.json").get("providers"))
        for provider in map(as_object, providers.values()):
            rows = [row for row in as_objects(provider.get("models")) if row.get("id") == model]
            for row in (as_object(as_object(provider.get("modelOverrides")).get(model)), *rows):
                if window := as_count(row.get("contextWindow")):
                    return window
        return None

    def configured_trigger(self, path: Path, environment: Environment, default: Trigger) -> Trigger:
        compaction = as_object(read_object(_own_folder(path, environment) / "settings.json").get("compaction"))
        if compaction.get("enabled") is False:
            return Trigger()
        return default._replace(reserve=as_count(compaction.get("reserveTokens")) or default.reserve)


def _own_folder(path: Path, environment: Environment) -> Path:
    if path.parent.parent.name == "sessions":
        return path.parents[2]
    return folder_from(environment, "PI_CODING_AGENT_DIR", Path.home() / ".pi/agent")
