"""sharing.py FOLDER: several processes count in one database, and talk through a socket in the folder."""

import multiprocessing
import multiprocessing.connection
import multiprocessing.shared_memory
import sqlite3
import sys


def count(address, memory_name, index):
    database = sqlite3.connect("runs.db", timeout=60, isolation_level=None)
    for _ in range(20):
        database.executescript("begin immediate; update t set n = n + 1; commit")
    memory = multiprocessing.shared_memory.SharedMemory(memory_name)
    memory.buf[index] = 1
    multiprocessing.connection.Client(address).send(index)


def main():
    memory = multiprocessing.shared_memory.SharedMemory(create=True, size=3)
    with multiprocessing.connection.Listener(f"{sys.argv[1]}/socket", backlog=3) as listener:
        for index in range(3):
            multiprocessing.get_context("spawn").Process(
                target=count, args=(listener.address, memory.name, index)
            ).start()
        assert {listener.accept().recv() for _ in range(3)} == {0, 1, 2}
    assert bytes(memory.buf[:3]) == b"\1\1\1"
    assert sqlite3.connect("runs.db").execute("select n from t").fetchone() == (60,)
    memory.unlink()


if __name__ == "__main__":
    main()
