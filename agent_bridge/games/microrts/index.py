"""Fetches one file of a Python package from wherever the user's pip would.

`pip download` cannot do it, since that runs the build script of a source archive.
"""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import requests
from pypi_simple import PYPI_SIMPLE_ENDPOINT, RepositoryPage
from tqdm import tqdm

from drillmaster.kb.errors import GameError

SECTIONS = ("global", "install", "download", ":env:")  # a later one overrides
TIMEOUT = 30

Settings = dict[str, str]


def fetch(project: str, target: Path) -> None:
    """Writes the project's file of the target's name."""
    settings, faults = _pip_settings(), []
    for page in _pages(project, settings):
        try:
            if link := _link(page, target.name, settings):
                return _copy(link, target, settings)
            fault = "no such file"
        except (OSError, ValueError) as error:
            fault = type(error).__name__  # its text may hold a password
        faults.append(f"{urlsplit(page).hostname or page}: {fault}")
    raise GameError(", ".join(faults) or "pip is set to use no index")


def _pip_settings() -> Settings:
    call = [sys.executable, "-P", "-m", "pip", "config", "list"]
    environment = os.environ | {"PYTHONIOENCODING": "utf-8"}
    done = subprocess.run(
        call, capture_output=True, encoding="utf-8", errors="replace", env=environment
    )
    if done.returncode:
        raise GameError("`pip config list` fails")
    lines = [line.partition("=") for line in done.stdout.splitlines()]
    return {
        key.removeprefix(f"{section}."): ast.literal_eval(value)
        for section in SECTIONS
        for key, _, value in lines
        if key.startswith(f"{section}.")
    }


def _pages(project: str, settings: Settings) -> list[str]:
    indexes = [settings.get("index-url") or PYPI_SIMPLE_ENDPOINT]
    indexes += settings.get("extra-index-url", "").split()
    if settings.get("no-index", "").lower() in ("1", "y", "yes", "t", "true", "on"):
        indexes = []
    pages = settings.get("find-links", "").split()
    pages += [f"{index.rstrip('/')}/{project}/" for index in indexes]
    return [
        page if "://" in page else Path(page).expanduser().absolute().as_uri() for page in pages
    ]


def _link(page: str, name: str, settings: Settings) -> str | None:
    if path := _local(page):
        if (path / name).is_file():
            return (path / name).as_uri()
        path = path / "index.html" if path.is_dir() else path
        html, base = path.read_bytes(), path.as_uri()
    else:
        with _get(page, settings) as reply:
            html, base = reply.content, reply.url
    home = urlsplit(page)
    for link in RepositoryPage.from_html(html, base).links:
        url = urlsplit(link.url)
        if unquote(url.path).endswith(f"/{name}"):
            # An index's password holds for its files too.
            is_home = (url.scheme, url.hostname, url.port) == (
                home.scheme,
                home.hostname,
                home.port,
            )
            return url._replace(netloc=home.netloc).geturl() if is_home else link.url
    return None


def _copy(link: str, target: Path, settings: Settings) -> None:
    if path := _local(link):
        shutil.copyfile(path, target)
        return
    with _get(link, settings) as reply, target.open("wb") as file:
        size = int(reply.headers.get("Content-Length", 0))
        with tqdm(desc=f"Fetching {target.name}", total=size, unit="B", unit_scale=True) as bar:
            for piece in reply.iter_content(2**16):
                bar.update(file.write(piece))


def _local(url: str) -> Path | None:
    parts = urlsplit(url)
    return Path(url2pathname(parts.path)) if parts.scheme == "file" else None


def _get(url: str, settings: Settings) -> requests.Response:
    parts, proxy = urlsplit(url), settings.get("proxy")
    names = {parts.hostname, f"{parts.hostname}:{parts.port}"}
    trusted = names & set(settings.get("trusted-host", "").split())
    authorities = os.environ.get("REQUESTS_CA_BUNDLE") or settings.get("cert") or True
    reply = requests.get(
        url,
        stream=True,
        timeout=TIMEOUT,
        verify=False if trusted else authorities,
        cert=settings.get("client-cert"),
        proxies={"http": proxy, "https": proxy} if proxy else None,
    )
    reply.raise_for_status()
    return reply
