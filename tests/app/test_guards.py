"""Who may speak to the server, and where it reads and writes."""

import io
import json
import socket
import zipfile
from pathlib import Path

import httpx
import pytest

from support import clinic

pytestmark = pytest.mark.xdist_group("app")
TABLE = clinic().drop(columns="hospital").to_csv(index=False).encode()


def stored(app):
    return {path for path in app.folder.parent.rglob("*") if path.is_file()}


@pytest.mark.parametrize("path", ["/", "/?token=wrong", "/?token=%C3%A9", "/static/app.js", "/studies/x", "/nothing"])
def test_every_request_needs_the_token_or_its_cookie(app, path):
    for method in ("GET", "POST"):
        answer = httpx.request(method, app.origin + path, trust_env=False)
        assert answer.status_code == 403 and "set-cookie" not in answer.headers


def test_the_cookie_is_for_the_apps_own_pages_alone(app):
    answer = httpx.get(app.address, trust_env=False)
    assert (
        "httponly" in answer.headers["set-cookie"].lower() and "samesite=strict" in answer.headers["set-cookie"].lower()
    )
    assert "default-src 'self'" in answer.headers["content-security-policy"]


@pytest.mark.parametrize(
    "headers",
    [{"Host": "example.org"}, {"Origin": "http://example.org"}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}],
)
def test_a_foreign_host_or_origin_is_refused_even_with_the_token(app, headers):
    before = stored(app)
    assert httpx.get(app.address, headers=headers, trust_env=False).status_code == 403
    assert app.client.post("/example", headers=headers).status_code == 403 and stored(app) == before


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="reads /proc")
def test_it_listens_on_loopback_only(app):
    port = f":{httpx.URL(app.origin).port:04X}"
    rows = (line.split() for line in Path("/proc/net/tcp").read_text().splitlines())
    assert [row[1] for row in rows if row[1].endswith(port) and row[3] == "0A"] == ["0100007F" + port]


def test_an_upload_past_the_limit_is_refused_before_it_is_stored(app):
    before = stored(app)
    answer = app.open({"big.csv": b"1,2\n" * 260_000})
    assert answer.status_code == 413 and "1,000,000" in answer.text
    assert app.client.post("/drafts", content=iter([b"draft=1"])).status_code == 411 and stored(app) == before


@pytest.mark.parametrize(
    "name", ["../../../out.csv", "..\\..\\out.csv", "/out.csv", "..", "NUL.csv", "é" * 300 + ".csv"]
)
def test_a_file_stays_in_the_folder_whatever_it_is_called(app, name):
    before = stored(app)
    assert "90 rows and 15 columns" in app.open({name: TABLE}).text
    assert all(path.parts[len(app.folder.parts)] in ("tables", ".lvqkit") for path in stored(app) - before)
    assert list(app.folder.parent.iterdir()) == [app.folder]


def test_nothing_outside_is_read(app, tmp_path):
    (tmp_path / "result.json").write_text(json.dumps({"lvqkit": "0", "headline": "private"}))
    (tmp_path / "table.csv").write_bytes(TABLE)
    own = app.folder / "own"
    own.mkdir()
    (own / "result.json").write_text(json.dumps({"lvqkit": "0"}))
    (own / "plan.toml").write_text(f"data = {json.dumps(str(tmp_path / 'table.csv'))}")
    (own / "link.json").symlink_to(tmp_path / "result.json")
    (app.folder / "linked").symlink_to(tmp_path)
    outside = str(tmp_path / "result.json").replace("/", "%2F")
    for path in (
        "linked",
        "%2E%2E",
        "own/files/link.json",
        f"own/files/{outside}",
        f"own/files/{'..%2F' * 12}{outside}",
    ):
        answer = app.client.get(f"/studies/{path}")
        assert answer.status_code in (400, 404) and "private" not in answer.text
    assert "private" not in app.client.get("/").text
    download = zipfile.ZipFile(io.BytesIO(app.client.get("/studies/own/folder.zip?tables").content))
    assert sorted(download.namelist()) == ["own/.title", "own/REPEAT.txt", "own/plan.toml", "own/result.json"]
    assert app.draft(app.client.post("/studies/own/next"))["files"] == {}
    page = app.open({"own.csv": TABLE})
    again = app.post(page, data=str(tmp_path / "table.csv"), samples="x", names="x", scheduler="local", jobs="9")
    assert again.url.path == page.url.path
    assert app.post(page, answer=json.dumps(["samples", str(tmp_path / "table.csv")])).status_code == 400


def test_a_download_is_unpacked_only_inside_and_only_up_to_the_limit(app):
    def zipped(files):
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in files.items():
                archive.writestr(name, text)
        return app.open({"study.zip": content.getvalue()})

    result = {"zipped/result.json": json.dumps({"lvqkit": "0"})}
    assert zipped(result | {"../../../../out.txt": "x"}).status_code == 200
    assert list(app.folder.parent.iterdir()) == [app.folder] and not list(app.folder.rglob("out.txt"))
    assert "1,000,000" in zipped(result | {"zipped/big": "0" * 2_000_000}).text
    assert "no download" in zipped({"table.csv": TABLE}).text


def test_a_port_in_use_and_a_file_for_a_folder_are_explained(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in command("app", "--port", taken.getsockname()[1], "--no-browser").err
    Path("table.csv").touch()
    assert "is a file" in command("app", "table.csv", "--no-browser").err
