from pathlib import Path

from ctxwatchd.doctor.storage import can_write, network_system, parse_mount_output, parse_proc_mounts

LINUX = "/dev/sda1 / ext4 rw 0 0\nnas:/h /net/my\\040home nfs4 rw 0 0\ntmpfs /net/my\\040home/local tmpfs rw 0 0\n"
MACOS = "/dev/disk3s1 on / (apfs, local)\n//ann@nas/h on /net/my home (smbfs, nodev, mounted by ann)\n"


def test_the_innermost_mount_decides_whether_a_folder_is_on_the_network(home):
    mounted = parse_proc_mounts(LINUX)
    (home / "link").symlink_to("/net/my home/state")

    assert network_system(home / "link", mounted) == "nfs4"
    assert network_system(Path("/net/my home/local/state"), mounted) == ""
    assert network_system(Path("/net/my homework"), mounted) == ""
    assert network_system(home / "link", parse_mount_output(MACOS)) == "smbfs"


def test_a_folder_can_be_written_if_it_could_be_made(home):
    (home / "file").touch()

    assert can_write(home / "not/yet")
    assert not can_write(home / "file/below")
