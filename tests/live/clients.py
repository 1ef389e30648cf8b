"""Drives the real clients, as installed by `install-clients`, against the scripted API."""

import json
import queue
import subprocess
import threading
import uuid
from pathlib import Path

from tests.support.programs import PATIENCE_SECONDS, REPOSITORY, missing, require

KEY = "not-a-key"


def installed(pattern):
    found = sorted((REPOSITORY / ".cache/clients").glob(pattern))
    return found[0] if found else missing("the client is not installed: run tests/live/install-clients")


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=2) + "\n")


def _node():
    return Path(require("node")).resolve()


class Client:
    """Making one writes the settings that the client needs, so hooks are installed afterwards."""

    def __init__(self, sandbox, project):
        self.sandbox, self.project = sandbox, project
        self.command, self.variables = self.configure(sandbox.home, sandbox.url)

    def approve_hooks(self):
        """Most clients ask for no approval."""

    def run(self, *arguments):
        return self.sandbox.run([*self.command, *arguments], cwd=self.project, variables=self.variables)

    def start(self, *arguments, **options):
        return self.sandbox.start([*self.command, *arguments], cwd=self.project, variables=self.variables, **options)


class Conversation:
    """A running client that speaks JSON lines on its standard streams."""

    def __init__(self, client, *arguments):
        self.process = client.start(*arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._lines = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        for line in self.process.stdout:
            self._lines.put(json.loads(line))

    def send(self, message):
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def until(self, wanted):
        while True:
            if wanted(message := self._lines.get(timeout=PATIENCE_SECONDS)):
                return message

    def leave(self):
        self.process.stdin.close()
        self.process.wait(PATIENCE_SECONDS)

    def kill(self):
        self.process.kill()
        self.process.wait()


class ClaudeSession(Conversation):
    def __init__(self, client, resume):
        self.id = resume or str(uuid.uuid4())
        super().__init__(client, "--resume" if resume else "--session-id", self.id)

    def type(self, text):
        self.send({"type": "user", "message": {"role": "user", "content": text}})

    def ask(self, text):
        self.type(text)
        return self.until(lambda message: message["type"] == "result")


class Claude(Client):
    name = "claude-code"

    def configure(self, home, url):
        write_json(home / ".claude/settings.json", {"permissions": {"allow": ["Bash", "Read", "Edit", "Write"]}})
        streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        program = installed("claude/node_modules/@anthropic-ai/claude-code-linux-*/claude")
        return [program, "-p", *streams, "--model", "claude-opus-4-6"], {
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def open(self, resume=None):
        return ClaudeSession(self, resume)

    def ask(self, text):
        session = self.open()
        session.ask(text)
        session.leave()

    @staticmethod
    def shell(command):
        return {"tool": "Bash", "arguments": {"command": command}}


class CodexServer(Conversation):
    def __init__(self, client):
        super().__init__(client, "app-server")
        self.call("initialize", clientInfo={"name": "test", "version": "1"})

    def call(self, method, **parameters):
        self.send({"id": method, "method": method, "params": parameters})
        return self.until(lambda message: message.get("id") == method)["result"]

    def turn(self, method, **parameters):
        self.call(method, **parameters)
        self.until(lambda message: message.get("method") == "turn/completed")


class Codex(Client):
    name = "codex"

    def configure(self, home, url):
        (home / ".codex").mkdir(exist_ok=True)
        (home / ".codex/config.toml").write_text(f"""\
model = "gpt-5.5"
model_provider = "mock"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
analytics.enabled = false

[notice.model_migrations]
"gpt-5.5" = "gpt-6-sol"

[features]
plugins = false
apps = false
daemon_auto_start = false
daemon_updates = false

[projects."{self.project}"]
trust_level = "trusted"

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
""")
        return [installed("codex/node_modules/@openai/codex-linux-*/vendor/*/*/codex")], {"MOCK_KEY": KEY}

    def approve_hooks(self):
        """Records what the user's approval in /hooks does, with the keys and hashes that Codex itself lists."""
        server = CodexServer(self)
        (listing,) = server.call("hooks/list", cwds=[str(self.project)])["data"]
        server.leave()
        assert listing["warnings"] == listing["errors"] == []
        with (self.sandbox.home / ".codex/config.toml").open("a") as config:
            for hook in listing["hooks"]:
                config.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def ask(self, text, *, again=False):
        return self.run("exec", *(["resume", "--last"] if again else []), text)

    @staticmethod
    def shell(command):
        return {"tool": "exec_command", "arguments": {"cmd": command}}


class Gemini(Client):
    name = "gemini"

    def configure(self, home, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "tools": {"useRipgrep": False},
        }
        write_json(home / ".gemini/settings.json", settings)
        return [_node(), installed("gemini/node_modules/.bin/gemini")], {
            "GEMINI_API_KEY": KEY,
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def ask(self, text, *, again=False):
        return self.run("-m", "gemini-2.5-pro", "--yolo", *(["--resume", "latest"] if again else []), "-p", text)

    @staticmethod
    def shell(command):
        return {"tool": "run_shell_command", "arguments": {"command": command}}


class Qwen(Client):
    name = "qwen"

    def configure(self, home, url):
        settings = {
            "security": {"auth": {"selectedType": "openai"}},
            "privacy": {"usageStatisticsEnabled": False},
            "model": {"generationConfig": {"contextWindowSize": 200_000}},
            "memory": {"enableManagedAutoMemory": False},
        }
        write_json(home / ".qwen/settings.json", settings)
        variables = {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": f"{url}/v1", "OPENAI_MODEL": "mock"}
        return [_node(), installed("qwen/node_modules/.bin/qwen")], variables

    def ask(self, text, *, again=False):
        return self.run("--yolo", *(["--continue"] if again else []), "-p", text)

    @staticmethod
    def shell(command):
        return {"tool": "run_shell_command", "arguments": {"command": command, "is_background": False}}


class Copilot(Client):
    name = "copilot"

    def configure(self, home, url):
        (home / ".copilot").mkdir(exist_ok=True)
        return [installed("copilot/node_modules/@github/copilot-linux-*/copilot")], {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "200000",
            "COPILOT_MODEL": "mock",
        }

    def ask(self, text, *, again=False):
        return self.run("--allow-all-tools", "--allow-all-paths", *(["--continue"] if again else []), "-p", text)

    @staticmethod
    def shell(command):
        return {"tool": "bash", "arguments": {"command": command, "description": "Run it"}}


class Kimi(Client):
    name = "kimi"

    def configure(self, home, url):
        (home / ".kimi-code").mkdir(exist_ok=True)
        (home / ".kimi-code/config.toml").write_text(f"""\
default_model = "work"
telemetry = false

[providers.mock]
type = "openai"
base_url = "{url}/v1"
api_key = "{KEY}"

[models.work]
provider = "mock"
model = "mock-model"
max_context_size = 200000
""")
        return [_node(), installed("kimi/node_modules/.bin/kimi")], {"KIMI_CODE_NO_AUTO_UPDATE": "1"}

    def ask(self, text, *, again=False):
        return self.run(*(["--continue"] if again else []), "-p", text)

    @staticmethod
    def shell(command):
        return {"tool": "Bash", "arguments": {"command": command}}


class OpenCode(Client):
    name = "opencode"

    def configure(self, home, url):
        model = {"limit": {"context": 300_000, "output": 32_000}}
        options = {"baseURL": f"{url}/v1", "apiKey": KEY}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"mock-model": model}}
        settings = {"model": "mock/mock-model", "provider": {"mock": provider}}
        write_json(home / ".config/opencode/opencode.json", settings)
        variables = {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1"}
        return [installed("opencode/node_modules/@opencode/cli-linux-*64/bin/opencode")], variables

    def ask(self, text, *, again=False):
        """With a server of its own: the shared one would outlive the test."""
        return self.run("run", "--standalone", *(["--continue"] if again else []), text)

    @staticmethod
    def shell(command):
        return {"tool": "shell", "arguments": {"command": command}}
