"""Several processes, or a Dask cluster, give what one process gives."""

import signal
import subprocess
import sys

import psutil
import pytest
from distributed import LocalCluster

import drillmaster
from drillmaster import InputError


@pytest.fixture(scope="module")
def maps(tmp_path_factory):
    return drillmaster.write_maps(tmp_path_factory.mktemp("maps"), count=30)


def results(maps, kb, **where):
    return (
        drillmaster.play(maps, kb, selector="random", **where),
        drillmaster.evaluate(maps=60, seeds=2, budget=12, **where),
    )


@pytest.fixture(scope="module")
def alone(maps, combat_kb):
    return results(maps, combat_kb, jobs=1)


def games():
    return [
        p
        for p in psutil.Process().children(recursive=True)
        if "drillmaster.agent_bridge" in p.cmdline()
    ]


def test_two_jobs(maps, combat_kb, alone):
    assert results(maps, combat_kb, jobs=2) == alone
    assert games() == []


def test_a_cluster_of_two_workers(maps, combat_kb, alone):
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert results(maps, combat_kb, cluster=cluster.scheduler_address) == alone
        assert games() == []


def test_a_fault_in_a_worker_reaches_the_user_with_its_file(maps, combat_kb, write_map):
    with pytest.raises(InputError, match=r"map\.yaml:\d+: the map is empty"):
        drillmaster.play([*maps, write_map([], "(won)")], combat_kb, jobs=2)
    with pytest.raises(InputError, match="--learn"):
        drillmaster.play(maps, combat_kb, jobs=2, learn=True)


def test_workers_do_not_outlive_a_parent_that_is_killed(maps, combat_kb):
    call = [
        sys.executable,
        "-m",
        "drillmaster",
        "play",
        *maps * 30,
        "--kb",
        combat_kb,
        "--jobs",
        "2",
    ]
    with subprocess.Popen(call, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        parent.stdout.readline()
        family = psutil.Process(parent.pid).children(recursive=True)
        parent.send_signal(signal.SIGKILL)
    _, left = psutil.wait_procs(family, 5)
    assert len(family) >= 3
    assert [p for p in left if p.status() != psutil.STATUS_ZOMBIE] == []
