import pytest

from jlink.core import cgroups
from jlink.core.memory import free_memory
from jlink.core.work import cores

SLURM_2 = {
    "membership": "0::/slurm/job_7/step_0",
    "slurm/job_7/step_0/memory.max": "max",
    "slurm/job_7/step_0/cpu.max": "max 100000",
    "slurm/job_7/memory.max": "5000",
    "slurm/job_7/memory.stat": "anon 900\nfile 3000\nshmem 100",
    "slurm/job_7/cpu.max": "50000 100000",
    "slurm/job_8/memory.max": "10",
}
HUB_1 = {
    "membership": "4:memory:/hub/ada\n2:cpu,cpuacct:/hub/ada\n1:name=systemd:/",
    "memory/memory.limit_in_bytes": "9223372036854771712",
    "memory/hub/ada/memory.limit_in_bytes": "5000",
    "memory/hub/ada/memory.stat": "rss 10\ntotal_cache 3000\ntotal_rss 1000",
    "cpu,cpuacct/cpu.cfs_quota_us": "-1",
    "cpu,cpuacct/hub/ada/cpu.cfs_quota_us": "100000",
    "cpu,cpuacct/hub/ada/cpu.cfs_period_us": "100000",
}
# A container sees its own group at the root, whatever its name outside.
CONTAINER = {"membership": "0::/pods/one", "memory.max": "4000", "cpu.max": "100000 100000"}


@pytest.fixture
def system(tmp_path, monkeypatch):
    monkeypatch.setattr(cgroups, "ROOT", tmp_path)
    monkeypatch.setattr(cgroups, "MEMBERSHIP", tmp_path / "membership")
    cgroups.cores_allowed.cache_clear()
    yield tmp_path
    cgroups.cores_allowed.cache_clear()


@pytest.mark.parametrize("files", [SLURM_2, HUB_1, CONTAINER])
def test_limits_come_from_the_processs_own_group(system, files):
    for name, text in files.items():
        (system / name).parent.mkdir(parents=True, exist_ok=True)
        (system / name).write_text(text + "\n")
    assert (free_memory(), cgroups.cores_allowed(), cores()) == (4000, [1], 1)


def test_a_system_without_cgroups_sets_no_limit(system):
    assert cgroups.memory_left() == cgroups.cores_allowed() == []
