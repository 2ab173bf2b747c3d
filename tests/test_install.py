"""It runs from any folder, without a home, behind a private index, and by Windows's rules."""

import base64
import hashlib
import io
import os
import shutil
import subprocess
import sys
import tarfile
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import psutil
import pytest
from conftest import cli

import drillmaster
from drillmaster import GameError, InputError
from drillmaster.agent_bridge.games.microrts import install
from drillmaster.agent_bridge.launch import open_agent
from drillmaster.curricula.curriculum import SHIPPED
from drillmaster.kb.cache import cached

LOCKSMITH = Path(__file__).parent.parent / "examples/locksmith.py"


def test_files_in_the_users_folder_replace_nothing(tmp_path, thesis_kb):
    maps = drillmaster.write_maps(tmp_path / "maps", count=2)
    for name in ("planner", "kb", "learner", "random", "queue", "signal", "joblib", "numpy"):
        (tmp_path / f"{name}.py").write_text("open('sprung', 'w').close()")
    call = [sys.executable, "-P", "-m", "drillmaster", "play", *maps, "--kb", thesis_kb]
    done = subprocess.run([*call, "--jobs", "2"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode < 2, done.stderr) == (True, "")
    assert not (tmp_path / "sprung").exists()


@pytest.fixture
def homeless(tmp_path, monkeypatch):
    """The temporary folder of a user without a home. A file in a folder's place stops root too."""
    (tmp_path / "home").touch()
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setattr("tempfile.tempdir", None)
    for name in ("XDG_CACHE_HOME", "NUMBA_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "tmp"


@pytest.mark.parametrize("has_room", [True, False])
def test_a_read_only_install_runs_without_a_home(tmp_path, monkeypatch, homeless, has_room):
    copy = tmp_path / "site/drillmaster"
    parts = ("agent_bridge", "curricula", "kb", "learner", "planner", "priors")
    for part in ("", *parts):
        source = sys.modules[f"drillmaster.{part}".rstrip(".")].__path__[0]
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(source, copy / part, ignore=ignore, dirs_exist_ok=True)
    for package in list(copy.rglob("__init__.py")):
        package.with_name("__pycache__").touch()
    if not has_room:
        (homeless / f"drillmaster-cache-{os.getuid()}").touch()
    monkeypatch.setenv("PYTHONPATH", str(copy.parent))
    # Without room, each process compiles what it needs, so it is given less to do.
    walk = ("do", SHIPPED / "thesis/trial-1.yaml", "--command", "(move 1 700 256)")
    assert cli(*(["demo"] if has_room else walk), cwd=homeless).returncode == 0
    duels = "import drillmaster.priors.rts.tactics.duels"
    subprocess.run([sys.executable, "-c", duels], cwd=homeless, check=True)
    assert any(homeless.rglob("*.nbi")) == has_room


def test_another_users_folder_is_no_cache(homeless, monkeypatch):
    assert homeless in cached("engine").parents
    monkeypatch.setattr(os, "getuid", lambda: 4321)
    (homeless / "drillmaster-cache-4321").mkdir()
    with pytest.raises(GameError, match="TMPDIR"):
        install.engine_folder()


@pytest.fixture
def archive(tmp_path, monkeypatch, homeless):
    """A stand-in for the engine's archive, and a pip with no settings but the test's."""
    path = tmp_path / "wheels" / install.ARCHIVE
    path.parent.mkdir()
    with tarfile.open(path, "w:gz") as tar:
        tar.addfile(tarfile.TarInfo(f"{install.INSIDE}microrts.jar"), io.BytesIO())
    monkeypatch.setattr(install, "SHA256", hashlib.sha256(path.read_bytes()).hexdigest())
    for name in [name for name in os.environ if name.startswith(("PIP_", install.VARIABLE))]:
        monkeypatch.delenv(name)
    (tmp_path / "pip.conf").write_text("[global]\nfind-links =\nextra-index-url =\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    return path


@pytest.fixture
def index(archive):
    """The address of a private index that holds the archive."""

    class Index(BaseHTTPRequestHandler):
        def do_GET(self):
            link = f'<a href="http://{address}/files/{archive.name}#sha256=0">{archive.name}</a>'
            body = {
                f"/simple/{install.PROJECT}/": link.encode(),
                f"/files/{archive.name}": archive.read_bytes(),
            }.get(self.path)
            known = f"Basic {base64.b64encode(b'me:secret').decode()}"
            self.send_response(200 if body and self.headers["Authorization"] == known else 404)
            self.end_headers()
            self.wfile.write(body or b"")

    with HTTPServer(("127.0.0.1", 0), Index) as server:
        address = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://me:secret@{address}"
        server.shutdown()


@pytest.mark.parametrize(
    ("config", "environment"),
    [
        ("index-url = {index}/simple", {}),
        ("index-url = {index}/none", {"PIP_INDEX_URL": "{index}/simple/"}),
        ("index-url = {index}/none", {"PIP_EXTRA_INDEX_URL": "{index}/no {index}/simple"}),
        ("index-url = {index}/none\nno-index = true", {"PIP_FIND_LINKS": "{folder}"}),
    ],
)
def test_the_engine_comes_from_where_pip_looks(archive, index, monkeypatch, config, environment):
    with open(os.environ["PIP_CONFIG_FILE"], "a") as file:
        file.write(config.format(index=index))
    for name, value in environment.items():
        monkeypatch.setenv(name, value.format(index=index, folder=archive.parent))
    assert (install.engine_folder() / "microrts.jar").is_file()


@pytest.mark.parametrize(("path", "no_index"), [("none", "0"), ("simple", "1")])
def test_a_failed_download_gives_a_remedy_and_no_password(index, monkeypatch, path, no_index):
    monkeypatch.setenv("PIP_INDEX_URL", f"{index}/{path}")
    monkeypatch.setenv("PIP_NO_INDEX", no_index)
    with pytest.raises(GameError, match=install.VARIABLE) as fault:
        install.engine_folder()
    assert "secret" not in str(fault.value)


@pytest.fixture
def write_game(tmp_path, monkeypatch):
    """Writes `mine:Locksmith`, which runs these lines when it is imported."""
    monkeypatch.chdir(tmp_path)
    return lambda lines: Path("mine.py").write_text(f"{LOCKSMITH.read_text()}\n{lines}", "utf-8")


def test_nothing_waits_on_a_games_standard_input(write_game):
    write_game("import os; assert os.path.samestat(os.fstat(0), os.stat(os.devnull))")
    with open_agent("mine:Locksmith") as client:
        assert client.schema.game == "locksmith"


def test_a_game_may_say_anything_in_any_locale(write_game, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}.items():
        monkeypatch.setenv(name, value)
    write_game("print('ключ'); raise ValueError('дверь')")
    with pytest.raises(InputError, match="дверь"), open_agent("mine:Locksmith"):
        pass


@pytest.mark.parametrize("system", ["", "del os.killpg"], ids=["posix", "windows"])
def test_what_a_game_starts_ends_with_it(write_game, system):
    sleep = [sys.executable, "-c", "import time; time.sleep(60)"]
    write_game(
        f"import os, pathlib, subprocess\n{system}\n"
        f"pathlib.Path('pid').write_text(str(subprocess.Popen({sleep}).pid))"
    )
    with open_agent("mine:Locksmith"):
        helper = psutil.Process(int(Path("pid").read_text()))
    with suppress(psutil.NoSuchProcess):
        psutil.wait_procs([helper], 1)
        assert helper.status() == psutil.STATUS_ZOMBIE


def test_every_command_has_help():
    from typer.main import get_command
    from typer.testing import CliRunner

    from drillmaster.cli import app

    commands = get_command(app).commands
    calls = [[], *([name] for name in commands)]
    calls += [["agent", name] for name in commands["agent"].commands]
    results = [CliRunner().invoke(app, [*call, "-h"], catch_exceptions=False) for call in calls]
    assert {result.exit_code for result in results} == {0}
