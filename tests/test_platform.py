"""What depends on the system: CPU quotas, the shell's quotes, and how to install a library."""

import os
import shlex
import sys

import pytest

import utilmine as um
from tests.generate import encode
from utilmine.options.declaration import with_flags
from utilmine.runtime.shell import shell_line
from utilmine.runtime.threads import usable_cores

VERSION_1 = "4:memory:/other\n3:cpu,cpuacct:/docker/a1\n"


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/\n", {"cpu.max": "150000 100000\n"}, 2),
        ("0::/\n", {"cpu.max": "max 100000\n"}, 64),
        ("0::/\n", {"cpu.max": "9000000 100000\n"}, 64),
        ("0::/pod/a\n", {"pod/cpu.max": "400000 100000\n", "pod/a/cpu.max": "max 100000\n"}, 4),
        (VERSION_1, {"cpu,cpuacct/cpu.cfs_quota_us": "5000\n"}, 1),
        (VERSION_1, {"cpu,cpuacct/cpu.cfs_quota_us": "-1\n"}, 64),
        ("unreadable", {}, 64),
    ],
)
def test_threads_keep_within_a_cpu_quota(groups, files, cores, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    files = files | {"cpu,cpuacct/cpu.cfs_period_us": "100000\n"}
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path) == cores
    assert usable_cores(tmp_path / "another system") == 64


def test_suggested_commands_suit_the_shell(monkeypatch):
    words = ["--price", "Unit Price", "R&D", 'a"b', "C:\\my files\\", "C:\\a.csv", ""]
    assert shlex.split(shell_line(words)) == words
    monkeypatch.setattr(sys, "platform", "win32")
    assert shell_line(words) == r'--price "Unit Price" "R&D" "a\"b" "C:\my files\\" C:\a.csv ""'
    assert with_flags('`price="Unit Price"`') == '--price "Unit Price"'


@pytest.mark.parametrize("has_pip", [True, False])
def test_a_missing_library_gets_a_command_for_this_python(has_pip, monkeypatch):
    monkeypatch.setitem(sys.modules, "altair", None)
    if not has_pip:
        monkeypatch.setitem(sys.modules, "pip", None)
    with pytest.raises(um.UsageError, match="This needs altair") as refusal:
        um.mine_itemsets(encode([{1: 1}])).plot()
    assert shlex.split(str(refusal.value).partition("Run: ")[2]) == (
        [sys.executable, "-m", "pip", "install", "altair"]
        if has_pip
        else ["uv", "pip", "install", "--python", sys.executable, "altair"]
    )
