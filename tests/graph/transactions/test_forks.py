"""A forked child can do its parent's store no harm, and is told how to share it."""

import hitherto
from helpers import python

TRY = """
def attempt(call):
    try:
        print(len(call()), flush=True)
    except hitherto.StoreError as error:
        says_how = "hitherto serve" in str(error) and "PostgreSQL" in str(error)
        print("refused" if says_how else error, flush=True)
"""


def test_a_child_that_exits_costs_the_parent_no_write(stored):
    script = """
db = hitherto.open(sys.argv[1])
for number in range(30):
    db.run('assert likes("Ann", $n)', n=str(number))
    if number == 10:
        db.query("find *"), db.cypher("RETURN 1")
        if not os.fork():
            attempt(lambda: db.query("find *"))
            attempt(lambda: db.run('add "x"'))
            attempt(lambda: db.cypher("RETURN 1"))
            attempt(lambda: hitherto.open(sys.argv[1]))
            sys.exit()
        print(os.wait()[1], len(db.cypher("RETURN 1")), flush=True)
os._exit(0)"""
    assert python(TRY + script, stored).split() == [*["refused"] * 4, "0", "1"]
    with hitherto.open(stored) as db:
        assert (len(db.query("find likes()")), db.check()) == (30, [])


def test_an_idle_pool_keeps_no_lock(stored):
    script = """
import multiprocessing, subprocess
for read_only in (False, True):
    db = hitherto.open(sys.argv[1], read_only=read_only)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        pool.map(abs, range(9))
        db.close()
        other = "import hitherto, sys; hitherto.open(sys.argv[1]).close()"
        print(subprocess.run([sys.executable, "-c", other, sys.argv[1]]).returncode)"""
    assert python(script, stored).split() == ["0", "0"]


def test_a_child_that_outlives_its_parent_keeps_no_lock(stored):
    script = """
import subprocess, time
db, parent = hitherto.open(sys.argv[1]), os.getpid()
if not os.fork():
    while os.getppid() == parent:
        time.sleep(0.01)
    other = "import hitherto, sys; hitherto.open(sys.argv[1]).close()"
    print(subprocess.run([sys.executable, "-c", other, sys.argv[1]]).returncode, flush=True)
os._exit(0)"""
    assert python(script, stored).split() == ["0"]


def test_a_child_reads_a_store_that_nobody_can_write(stored):
    script = """
on_disk, in_memory = hitherto.open(sys.argv[1], read_only=True), hitherto.open()
in_memory.run('assert "{Ann} is here"')
on_disk.query("find *")
if not os.fork():
    attempt(lambda: on_disk.query("find *"))
    attempt(lambda: in_memory.query("find *"))
    attempt(lambda: in_memory.run('add "x"'))
    sys.exit()
print(os.wait()[1], len(on_disk.query("find *")))"""
    assert python(TRY + script, stored).split() == ["1", "1", "refused", "0", "1"]
