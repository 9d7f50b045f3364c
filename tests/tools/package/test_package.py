"""The systemd unit, and each package, installed in a mount namespace that hides the checkout and its libraries."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest
from rig import Program, free_port

ROOT = Path(__file__).resolve().parents[3]
UNIT = ROOT / "config/systemd/eitd@.service"

pytestmark = pytest.mark.xdist_group("package")  # So that the packages are made once.
needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd-analyze is not installed")


@needs_systemd
def test_the_unit_is_valid(tmp_path: Path, bin_dir: Path) -> None:
    unit = tmp_path / "eitd@well.service"
    unit.write_text(UNIT.read_text().replace("/opt/eitd/bin", str(bin_dir)))
    verdict = subprocess.run(["systemd-analyze", "verify", "--recursive-errors=no", unit], capture_output=True)
    assert (verdict.returncode, verdict.stderr) == (0, b"")


@needs_systemd
def test_the_units_exposure_is_at_most_2_5() -> None:
    subprocess.run(["systemd-analyze", "security", "--offline=true", "--threshold=25", UNIT], check=True)


@pytest.fixture(scope="module")
def packages(bin_dir: Path) -> Iterator[list[str]]:
    """The archive and the .deb. They are large, so they do not stay among pytest's folders."""
    if not shutil.which("dpkg-deb") or subprocess.run(["unshare", "-rm", "true"]).returncode != 0:
        pytest.skip("This needs dpkg-deb and user namespaces")
    with tempfile.TemporaryDirectory() as folder:
        command: list[str | Path] = [ROOT / "tools/package/pack.sh", sys.prefix, bin_dir.parent, folder]
        yield subprocess.check_output(command, text=True).splitlines()


def run_demo(unshare: str, script: str, package: str, folder: Path, bin_dir: Path) -> str:
    """Runs the script, in which `demo PROGRAM` shows the demo until an image has come. Returns the output."""
    settings = (ROOT / "config/examples/demo.json").read_text()
    (folder / "demo.json").write_text(re.sub(r"(?<=127\.0\.0\.1:)\d+", lambda _: str(free_port()), settings))
    opening = """
        set -e; cd "$1"; package=$2; shift 2
        for hidden; do [ ! -d "$hidden" ] || mount -t tmpfs none "$hidden"; done
        mkdir disk; mount -t tmpfs none disk
        demo() {
          : >log; timeout --kill-after 30 60 "$1" demo.json >log 2>&1 &
          until grep 'frame .*peak' log; do kill -0 $! || { cat log; exit 1; }; sleep 0.1; done
          grep 'The page is at http://' log
          kill $!; wait $!
        }
    """
    clean = ["env", "-i", "PATH=/usr/sbin:/usr/bin:/sbin:/bin", f"HOME={folder}"]
    clean.append(f"XDG_CACHE_HOME={os.environ['XDG_CACHE_HOME']}")
    hidden: list[str | Path] = [sys.prefix, bin_dir.parent, ROOT]
    bash = [*clean, "unshare", unshare, "bash", "-c", opening + script, "-"]
    shell = Program([*bash, folder, package, *hidden], folder / "out")
    assert shell.process.wait() == 0, shell.log()
    assert "peak" in shell.log()
    return shell.log()


def test_the_archive_runs_the_demo_anywhere(packages: list[str], tmp_path: Path, bin_dir: Path) -> None:
    script = """
        tar xf "$package" -C disk; mv disk/eitd-* "disk/my programs"
        demo "disk/my programs/bin/eitd-demo"
        cd "disk/my programs"; ls licences/{libtorch,mkl,libserialport,uplot}/* lib/libmkl_def.so*
        ls share/man/man1/eitlab-reconstruct.1 share/bash-completion/completions/eitctl
        ldd bin/eit{d,ctl,lab} lib/libeit_torch.so
    """
    output = run_demo("-rm", script, packages[0], tmp_path, bin_dir)
    from_the_system = {name for name, path in re.findall(r"(\S+)\.so\S* => (.*)", output) if "my programs" not in path}
    assert from_the_system <= {"libanl", "libc", "libdl", "libm", "libpthread", "libresolv", "librt", "libutil"}


@pytest.mark.skipif(os.geteuid() != 0, reason="dpkg needs root")
def test_the_deb_runs_the_demo_and_a_purge_keeps_recordings(packages: list[str], tmp_path: Path, bin_dir: Path) -> None:
    # The machine's own folders are only read: all changes land in the namespace's memory.
    script = """
        for top in etc opt usr var; do
          mkdir disk/$top disk/$top.work
          mount -t overlay -o "lowerdir=/$top,upperdir=$PWD/disk/$top,workdir=$PWD/disk/$top.work" none /$top
        done
        mount -t tmpfs none /run
        dpkg --install "$package"
        id eitd; ls /usr/lib/systemd/system/eitd@.service /usr/lib/udev/rules.d/70-eitd.rules
        ls /usr/share/zsh/vendor-completions/_eitlab /usr/share/fish/vendor_completions.d/eitd.fish
        dpkg-deb --contents "$package" | grep usr/share/man/man1/eitd.1.gz
        setpriv --reuid eitd --regid eitd --clear-groups eitd --version
        demo eitd-demo
        mkdir -p /var/lib/eitd/well/recordings; touch /var/lib/eitd/well/recordings/day.h5 /etc/eitd/well.json
        dpkg --purge "$(dpkg-deb --field "$package" Package)"
        ls /var/lib/eitd/well/recordings/day.h5 /etc/eitd/well.json
        test ! -e /opt/eitd
    """
    run_demo("-m", script, packages[1], tmp_path, bin_dir)
