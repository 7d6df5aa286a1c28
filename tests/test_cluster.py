"""A real scheduler and worker processes, on loopback."""

import os
import random
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import dask
import polars as pl
import psutil
import pytest
from distributed import Client, LocalCluster

import utilmine as um
from tests import generate
from utilmine.cluster import clients, connection, driver, shards, spread

SHOP = Path(__file__).parents[1] / "examples" / "shop.csv"
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
LOOPBACK["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as opened,
    ):
        yield opened


@pytest.fixture(scope="module")
def dense():
    """Its search takes a second or two, and finds little."""
    rng = random.Random(0)
    baskets = [{i: rng.randint(1, 9) for i in range(20) if rng.random() < 0.8} for _ in range(1500)]
    return generate.basket_table(baskets)


@pytest.fixture
def endless(save):
    return save(" ".join(map(str, range(60))) + "\n" + "0 1\n", "wide.txt")


def tasks_on(client):
    return client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def after_turns(monkeypatch, count, action):
    """Act once, when that many turns have come back. Return a list that is then no longer empty."""
    take_back, backs, acted = driver._Dispatch.take_back, [], []

    def counted(self):
        backs.extend([1] * (is_back := take_back(self)))
        if len(backs) >= count and not acted:
            acted.append(action())
        return is_back

    monkeypatch.setattr(driver._Dispatch, "take_back", counted)
    monkeypatch.setattr(driver, "_FULL_TURN", 0.05)
    return acted


@pytest.mark.parametrize(
    ("job", "options"),
    [
        (um.mine_itemsets, {"top": 50, "name": "name"}),
        (um.mine_itemsets, {"min_utility": 100, "closed": True}),
        (um.mine_sequences, {"top": 30, "max_length": 3, "step": "1d", "max_gap": "30d"}),
        (um.mine_next_steps, {"min_utility": 300, "max_length": 3}),
        (um.contrast_itemsets, {"min_utility": 300, "group": "side"}),
    ],
)
@pytest.mark.parametrize("in_folder", [False, True])
def test_the_rows_are_those_of_one_machine(client, tmp_path, monkeypatch, job, options, in_folder):
    monkeypatch.setattr(spread, "_FEWEST_LINES", 1000)
    monkeypatch.setattr(shards, "_BYTES_AN_ENTRY", 3e6)
    table = pl.read_csv(SHOP, infer_schema=False).with_columns(
        side=(pl.col("name") == "Fig chutney").any().over("customer")
    )
    source = generate.as_folder(table, tmp_path / "sales") if in_folder else table
    expected = job(source, **options).to_polars()
    assert len(expected) > 0
    assert job(source, cluster=client, **options).to_polars().equals(expected)
    wait_until(lambda: not tasks_on(client))


@pytest.mark.parametrize("in_folder", [False, True])
def test_a_killed_worker_changes_nothing(client, dense, tmp_path, monkeypatch, in_folder):
    monkeypatch.setattr(spread, "_FEWEST_LINES", 1000)
    monkeypatch.setattr(shards, "_BYTES_AN_ENTRY", 1e6)
    monkeypatch.setattr(shards, "_OVERSIZE", 10**9)
    source = generate.as_folder(dense, tmp_path / "sales") if in_folder else dense
    expected = um.mine_itemsets(source, min_utility=8000).to_polars()
    client.wait_for_workers(2)
    victim = min(client.run(os.getpid).values())
    killed = after_turns(monkeypatch, 4, lambda: os.kill(victim, signal.SIGKILL))
    output = tmp_path / "found" if in_folder else None
    found = um.mine_itemsets(
        source, min_utility=8000, cluster=client, output=output, partitioned=in_folder
    )
    assert killed
    assert len(found) == len(expected) > 1000
    table = pl.read_parquet(output) if in_folder else found.to_polars()
    assert table.sort(pl.col("pattern").list.join(" ")).equals(
        expected.sort(pl.col("pattern").list.join(" "))
    )
    assert not list(tmp_path.glob(".*"))
    wait_until(lambda: len(client.nthreads()) == 2)


def test_limits_and_interrupts_stop_the_workers(client, endless, tmp_path, monkeypatch):
    asked = {"min_utility": 1, "cluster": client}
    with pytest.raises(um.LimitError, match="More than 1,000 patterns"):
        um.mine_itemsets(endless, max_patterns=1000, **asked)
    with pytest.warns(um.IncompleteResultWarning):
        some = um.mine_itemsets(
            endless, time_limit=0.1, output=tmp_path / "a", partitioned=True, **asked
        )
    assert not some.complete
    assert pl.scan_parquet(tmp_path / "a").select(pl.len()).collect().item() == len(some) > 0
    after_turns(monkeypatch, 2, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        um.mine_itemsets(endless, output=tmp_path / "b", partitioned=True, **asked)
    wait_until(
        lambda: not any(client.run(lambda dask_worker: len(dask_worker.active_threads)).values()),
        10,
    )
    assert {path.name for path in tmp_path.iterdir()} == {"wide.txt", "a"}


def test_the_command_takes_an_address(client, command):
    runs = [
        command("itemsets", SHOP, *extra) for extra in ([], ["--cluster", client.scheduler.address])
    ]
    assert runs[0].stdout == runs[1].stdout != ""


def test_a_stopped_search_says_what_is_exact(client):
    data = generate.encode_histories(generate.long_histories())
    with pytest.warns(um.IncompleteResultWarning):
        found = um.mine_sequences(data, top=5, cluster=client, time_limit=3)
    assert (len(found), found.complete) == (5, False)
    assert f"`max_length={found.exact_up_to}`" in found.stopped
    wait_until(lambda: not tasks_on(client))


def test_a_worker_of_another_version_is_refused(client, monkeypatch):
    monkeypatch.setattr(um, "__version__", "0.0.0")
    with pytest.raises(um.ClusterError, match=r"Worker tcp://127.* needs utilmine 0\.0\.0"):
        um.mine_itemsets(SHOP, cluster=client)


def test_a_task_that_kills_its_workers_is_explained():
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        connection.Cluster("local", 1, on_wait=lambda: None) as cluster,
        pytest.raises(um.ClusterError, match="Workers keep dying"),
    ):
        cluster.result(cluster.submit(os._exit, 1))


def test_a_finished_result_that_dies_with_the_only_worker(monkeypatch):
    with (
        LocalCluster(n_workers=1, **LOOPBACK) as local,
        Client(local, set_as_default=False) as opened,
        connection.Cluster(opened, 1, on_wait=lambda: None) as cluster,
    ):
        wait_until((future := cluster.submit(abs, -1)).done)
        local.scale(0)
        wait_until(lambda: not opened.nthreads())
        monkeypatch.setattr(connection, "_SECONDS_WITHOUT_WORKERS", 1)
        with pytest.raises(um.ClusterError, match="has had no worker"):
            cluster.result(future)


def test_a_scheduler_that_is_not_there(monkeypatch):
    monkeypatch.setattr(clients, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(um.ClusterError, match="Cannot reach a Dask scheduler"):
            um.mine_itemsets(SHOP, cluster=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")


def test_a_scheduler_that_dies(endless, tmp_path, command):
    program, where = [sys.executable, "-m", "dask"], ["--scheduler-file", tmp_path / "where.json"]
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    lines = ["scheduler", "--port", "0"], ["worker", "--nthreads", "1", "--no-nanny"]
    servers = [
        subprocess.Popen([*program, *line, *where, *quiet], stderr=subprocess.DEVNULL)
        for line in lines
    ]
    try:
        with Client(scheduler_file=where[1], set_as_default=False) as client:
            address = client.scheduler.address
        killer = threading.Thread(
            target=lambda: (
                wait_until(lambda: list(tmp_path.glob(".*/*.parquet"))),
                servers[0].kill(),
            )
        )
        killer.start()
        asked = ["--min-utility", 1, "--partitioned", "-o", tmp_path / "found"]
        run = command("itemsets", endless, "--cluster", address, *asked)
        killer.join()
    finally:
        for server in servers:
            server.kill()
            server.wait()
    assert run.returncode == 2
    assert "scheduler was lost" in run.stderr
    assert "Traceback" not in run.stderr, run.stderr
    assert not (tmp_path / "found").exists()


def test_local_workers_listen_on_loopback_only_and_end_quietly_on_ctrl_c(endless, tmp_path):
    """The script has no main guard, which Dask would otherwise need."""
    (script := tmp_path / "script.py").write_text(
        "import sys, utilmine as um\n"
        "asked = {'min_utility': 1, 'output': sys.stdout.buffer, 'unsorted': True}\n"
        "try:\n"
        "    um.mine_itemsets(sys.argv[1], cluster='local', threads=2, **asked)\n"
        "except KeyboardInterrupt:\n"
        "    sys.exit(130)\n"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen([sys.executable, script, endless], **pipes) as process:
        assert len(process.stdout.read(100_000)) == 100_000
        family = [
            psutil.Process(process.pid),
            *psutil.Process(process.pid).children(recursive=True),
        ]
        sockets = [each for member in family for each in member.net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
        os.killpg(process.pid, signal.SIGINT)
        assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 130)
