import sys

if sys.version_info >= (3, 14):
    from compression.zstd import compress
else:
    from backports.zstd import compress


def packed(path):
    """Replaces a file by its compressed form, as Codex does."""
    target = path.with_name(f"{path.name}.zst")
    target.write_bytes(compress(path.read_bytes()))
    path.unlink()
    return target
