"""WSL has no notification server, so PowerShell shows a Windows toast."""

import base64
import html
import os
import shutil

from ctxwatchd.notify.channels.programs import run_program
from ctxwatchd.notify.notification import DeliveryError, Notification
from ctxwatchd.text.clean import digest

POWERSHELL = "powershell.exe"
DISTRIBUTION_VARIABLE = "WSL_DISTRO_NAME"

_USUAL_FOLDER = "/mnt/c/Windows/System32/WindowsPowerShell/v1.0"
# PowerShell's own: a toast under an id that is not registered shows nothing.
_APP_ID = r"{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe"
_PREAMBLE = """\
$ErrorActionPreference = 'Stop'
$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]
$null = [Windows.Data.Xml.Dom.XmlDocument, Windows.Data.Xml.Dom.XmlDocument, ContentType = WindowsRuntime]
"""
# The text is base64, so no quote in it can end the string. A toast replaces the one with its tag and group.
_SHOW = """\
$xml = New-Object Windows.Data.Xml.Dom.XmlDocument
$xml.LoadXml([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('{xml}')))
$toast = [Windows.UI.Notifications.ToastNotification]::new($xml)
$toast.Tag = '{tag}'
$toast.Group = 'ctxwatchd'
$manager::CreateToastNotifier('{app}').Show($toast)
"""
_CLOSE = "$manager::History.Remove('{tag}', 'ctxwatchd', '{app}')"


def is_wsl() -> bool:
    # Not the kernel's name: containers on a Windows host share it, and have no way to Windows.
    return bool(os.environ.get(DISTRIBUTION_VARIABLE))


class Wsl:
    def show(self, notification: Notification) -> None:
        texts = "".join(f"<text>{html.escape(text)}</text>" for text in (notification.title, notification.body))
        duration = "long" if notification.urgency == "critical" else "short"
        xml = (
            f'<toast duration="{duration}"><visual><binding template="ToastGeneric">{texts}</binding></visual></toast>'
        )
        _run(_SHOW.format(xml=base64.b64encode(xml.encode()).decode(), tag=digest(notification.key), app=_APP_ID))

    def close(self, key: str) -> None:
        _run(_CLOSE.format(tag=digest(key), app=_APP_ID))

    def check(self) -> None:
        _powershell()


def _powershell() -> str:
    if program := shutil.which(POWERSHELL) or shutil.which(POWERSHELL, path=_USUAL_FOLDER):
        return program
    raise DeliveryError(f"{POWERSHELL} was not found; put its folder on the PATH and run `ctxwatchd service install`")


def _run(script: str) -> None:
    encoded = base64.b64encode((_PREAMBLE + script).encode("utf-16-le")).decode()
    run_program([_powershell(), "-NoProfile", "-NonInteractive", "-EncodedCommand", encoded])
