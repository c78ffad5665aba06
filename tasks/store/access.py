"""Replaces files about people without widening who can read them."""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

ACL = "system.posix_acl_access"


def take_access(new: Path, *, of: Path) -> bool:
    """Give a file another's owner, group, mode and ACL. False if it could not take its place."""
    old = of.stat()
    try:
        if hasattr(os, "chown"):
            os.chown(new, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
        shutil.copymode(of, new)
        if acl := _acl(of):
            os.setxattr(new, ACL, acl)
        elif _acl(new):  # Inherited from its folder.
            os.removexattr(new, ACL)
    except OSError:
        return False
    # The file's other names would go on holding the old content.
    return old.st_nlink == 1


def put_in_place(new: Path, path: Path) -> None:
    """Make `new` the content of `path`, or of the file that it links to."""
    path = path.resolve()
    is_beside = new.stat().st_dev == path.parent.stat().st_dev
    if is_beside and (not path.exists() or (path.is_file() and take_access(new, of=path))):
        new.replace(path)
    else:
        shutil.copyfile(new, path)


def close_to_outsiders(folder: Path, *, of: Path) -> None:
    """Shut a folder to the group, and to others, if they cannot read the file."""
    file, now = of.stat(), folder.stat()
    shut = 0 if file.st_mode & stat.S_IROTH else stat.S_IRWXO
    # With an ACL, the group's bits stand for whomever it names.
    is_shared = file.st_mode & stat.S_IRGRP and file.st_gid == now.st_gid
    if shut and not (is_shared and bool(_acl(of)) == bool(_acl(folder))):
        shut |= stat.S_IRWXG
    if now.st_mode & shut:
        with suppress(PermissionError):  # It is a colleague's, whose own runs do this.
            folder.chmod(stat.S_IMODE(now.st_mode) & ~shut)


def _acl(path: Path) -> bytes | None:
    with suppress(OSError, AttributeError):
        return os.getxattr(path, ACL)
    return None
