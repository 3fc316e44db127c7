"""Seeded random operations on files. In a view they must print what they print on real files.

operations.py make FOLDER SEEDS     makes a tree for each seed
operations.py run FOLDER SEEDS      changes each tree, and prints every result and then the whole tree
"""

import contextlib
import errno
import fcntl
import os
import random
import shutil
import stat
import sys

NAMES = "abcd"
STEPS = 250


def make_tree(rng, folder, depth=0):
    os.mkdir(folder)
    for name in NAMES:
        path, kind = f"{folder}/{name}", rng.random()
        if kind < 0.7 - 0.2 * depth:
            make_tree(rng, path, depth + 1)
        elif kind < 0.8:
            with open(path, "w") as file:
                file.write(str(rng.random())[: rng.randrange(12)])
            os.chmod(path, rng.choice([0o644, 0o644, 0o755, 0o444]))
        elif kind < 0.88:
            os.symlink(link_target(rng), path)
    if depth and rng.random() < 0.1:
        os.chmod(folder, 0o555)


def link_target(rng):
    """It has no .., so that it stays inside the tree wherever the link is moved."""
    return "/".join(rng.choices(NAMES + ".", k=rng.randint(1, 2)))


def any_path(rng):
    parts = [rng.choice(NAMES)]
    while len(parts) < 5 and rng.random() < (0.7 if os.path.isdir("/".join(parts)) else 0.05):
        parts.append(rng.choice(NAMES))
    if rng.random() < 0.08:
        parts.insert(rng.randint(1, len(parts)), ".")
    return "/".join(parts) + ("/" if rng.random() < 0.04 else "")


def describe(status):
    return oct(status.st_mode), None if stat.S_ISDIR(status.st_mode) else (status.st_size, status.st_nlink)


@contextlib.contextmanager
def opened(path, flags, **options):
    fd = os.open(path, flags, 0o644, **options)
    try:
        yield fd
    finally:
        os.close(fd)


def write(rng, path, **options):
    flags = rng.choice([os.O_WRONLY, os.O_RDWR])
    for flag, chance in (
        (os.O_CREAT, 0.7),
        (os.O_EXCL, 0.15),
        (os.O_TRUNC, 0.3),
        (os.O_APPEND, 0.3),
        (os.O_NOFOLLOW, 0.1),
    ):
        flags |= flag if rng.random() < chance else 0
    text = str(rng.random()).encode()[: rng.randrange(8)]
    with opened(path, flags, **options) as fd:
        return os.write(fd, text)


def read(rng, path):
    with opened(path, os.O_RDONLY) as fd:
        return os.path.samestat(os.fstat(fd), os.stat(path)), os.read(fd, 99)


def through_descriptor(rng, path):
    with opened(path, os.O_RDONLY | os.O_DIRECTORY) as fd:
        before = sorted(os.listdir(fd))
        return before, write(rng, rng.choice(NAMES), dir_fd=fd), sorted(os.listdir(fd))


def from_inside(rng, path):
    top = os.getcwd()
    os.chdir(path)
    try:
        return (
            os.getcwd()[len(top) :],
            sorted(os.listdir("..")) if os.getcwd() != top else 0,
            write(rng, rng.choice(NAMES)),
        )
    finally:
        os.chdir(top)


def change_mode(rng, path):
    mode = rng.choice([0o700, 0o755, 0o555] if os.path.isdir(path) else [0o600, 0o444, 0o755])
    if rng.random() < 0.5:
        return os.chmod(path, mode)
    with opened(path, os.O_RDONLY if os.path.isdir(path) else os.O_RDWR) as fd:
        return os.fchmod(fd, mode)


def change_time(rng, path):
    os.utime(path, (1, rng.randrange(10**6)))
    return os.stat(path).st_mtime


def lock(rng, path):
    with opened(path, os.O_RDWR) as one, opened(path, os.O_RDONLY) as other:
        fcntl.flock(one, fcntl.LOCK_EX)
        fcntl.flock(other, fcntl.LOCK_SH | fcntl.LOCK_NB)


def remove_tree(rng, path):
    """Not shutil's, which stops at the first failure, and so depends on the order of a listing."""
    if os.path.isdir(path) and not os.path.islink(path) and not path.endswith((".", "/")):
        shutil.rmtree(path, ignore_errors=True)


OPERATIONS = {
    write: 8,
    read: 3,
    through_descriptor: 2,
    from_inside: 2,
    change_mode: 2,
    change_time: 1,
    lock: 1,
    remove_tree: 0.5,
    (lambda rng, path: os.mkdir(path)): 6,
    (lambda rng, path: os.rmdir(path)): 2,
    (lambda rng, path: os.unlink(path)): 4,
    (lambda rng, path: os.rename(path.rstrip("/"), any_path(rng).rstrip("/"))): 14,
    (lambda rng, path: os.link(path, any_path(rng), follow_symlinks=rng.random() < 0.5)): 2,
    (lambda rng, path: os.symlink(link_target(rng), path)): 1,
    (lambda rng, path: os.truncate(path, rng.randrange(5))): 1,
    (lambda rng, path: os.readlink(path)): 1,
    (lambda rng, path: describe(os.stat(path))): 2,
    (lambda rng, path: describe(os.lstat(path))): 2,
    (lambda rng, path: os.access(path, rng.choice([os.R_OK, os.W_OK, os.X_OK]))): 1,
    (
        lambda rng, path: sorted((each.name, each.is_dir(follow_symlinks=False)) for each in os.scandir(path))
    ): 3,
}


def print_tree(path):
    status = os.lstat(path)
    print(path, describe(status), os.readlink(path) if stat.S_ISLNK(status.st_mode) else "")
    if stat.S_ISREG(status.st_mode):
        print(read(None, path))
    for name in sorted(os.listdir(path)) if stat.S_ISDIR(status.st_mode) else ():
        print_tree(f"{path}/{name}")


def run(seed):
    for step in range(STEPS):
        rng = random.Random(f"{seed} {step}")
        index = rng.choices(range(len(OPERATIONS)), list(OPERATIONS.values()))[0]
        path = any_path(rng)
        try:
            result = list(OPERATIONS)[index](rng, path)
        except OSError as error:
            result = errno.errorcode[error.errno], error.filename2
        print(seed, step, index, path, result)
    print_tree(".")


def main():
    action, folder, seeds = sys.argv[1], os.path.abspath(sys.argv[2]), range(int(sys.argv[3]))
    os.umask(0o022)
    for seed in seeds:
        if action == "make":
            make_tree(random.Random(seed), f"{folder}/{seed}")
        else:
            os.chdir(f"{folder}/{seed}")
            run(seed)


main()
