import io
import json
import tarfile
import tomllib

import pytest

from ctxwatchd.agents.catalogue import window_of
from tools.catalogue import refresh


@pytest.mark.parametrize(
    "name",
    [
        *("glm-5.3", "z-ai/GLM-5.3", "openrouter,z-ai/glm-5.3:free", "glm-5.3:cloud", "zai.glm-5.3"),
        *("accounts/fireworks/models/glm-5p3", "glm-5.3-0901-fp8"),
    ],
)
def test_a_model_is_found_however_its_host_writes_it(name):
    assert window_of(name) == 1_000_000


@pytest.mark.parametrize("name", ["glm-5.99", "glm", "qwen3-coder:30b", "", "mystery-9"])
def test_another_version_or_a_local_build_is_not_guessed_at(name):
    assert window_of(name) is None


def package(path, **providers):
    files = {"package.json": {"version": "9.9.9"}}
    for provider, models in providers.items():
        rows = {f"chat:{name}": {"id": name, "contextWindow": window} for name, window in models.items()}
        files[f"dist/providers/data/{provider}.json"] = {"api": rows}
    with tarfile.open(path, "w:gz") as archive:
        for name, content in files.items():
            member, data = tarfile.TarInfo(f"package/{name}"), json.dumps(content).encode()
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


def test_a_refresh_prefers_the_maker_then_most_hosts_and_keeps_retired_models(home):
    archive = package(
        home / "a.tgz",
        zai={"glm-9": 500_000},
        one={"z-ai/glm-9": 300_000, "kimi-k9": 1_048_576, "qwen9": 32_768, "claude-opus-9": 5},
        two={"GLM-9": 300_000, "kimi-k9": 1_000_000},
        three={"kimi-k9": 2_000_000},
    )
    refresh(archive, home / "new.toml")
    windows = tomllib.loads((home / "new.toml").read_text())["windows"]

    assert (windows["glm-9"], windows["kimi-k9"], windows["glm-4-6"]) == (500_000, 1_000_000, window_of("glm-4.6"))
    assert not {"qwen9", "claude-opus-9"} & windows.keys()


def test_a_package_of_another_layout_changes_nothing(home):
    with pytest.raises(SystemExit, match="lists no open model"):
        refresh(package(home / "a.tgz"), home / "new.toml")

    assert not (home / "new.toml").exists()
