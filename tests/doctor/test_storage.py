from pathlib import Path

from ctxwatchd.doctor.storage import can_write, mounts, network_system


def test_the_innermost_mount_decides_whether_a_folder_is_on_the_network(home):
    mounted = {"/": "ext4", "/net/my home": "nfs4", "/net/my home/local": "tmpfs"}
    (home / "link").symlink_to("/net/my home/state")

    assert network_system(home / "link", mounted) == "nfs4"
    assert network_system(Path("/net/my home/local/state"), mounted) == ""
    assert network_system(Path("/net/my homework"), mounted) == ""
    assert mounts()["/"]


def test_a_folder_can_be_written_if_it_could_be_made(home):
    (home / "file").touch()

    assert can_write(home / "not/yet")
    assert not can_write(home / "file/below")
