import json
from http.client import HTTPConnection

import pytest

from support.browser import serving


@pytest.fixture
def server(workspace):
    with serving() as server:
        yield server


def ask(server, path="/", method="GET", hosts=("localhost",), root=None):
    root = server.root.rstrip("/") if root is None else root
    connection = HTTPConnection(*server.server_address)
    connection.putrequest(method, root + path, skip_host=True)
    for host in hosts:
        connection.putheader("Host", host)
    connection.endheaders()
    response = connection.getresponse()
    return response.status, response.headers, response.read()


def test_it_listens_on_loopback_only(server):
    assert server.socket.getsockname()[0] == "127.0.0.1"


@pytest.mark.parametrize("host", ["127.0.0.1:7857", "localhost", "LOCALHOST:9000", "[::1]:7857"])
def test_it_answers_to_loopback_names_on_any_port(server, host):
    status, _, body = ask(server, "/data.json?again", hosts=[host])
    assert (status, json.loads(body)["mood"]["tag"]) == (200, "neutral")


@pytest.mark.parametrize("path", ["/", "/data.json"])
@pytest.mark.parametrize(
    "hosts",
    [
        [],
        [""],
        ["other.example"],
        ["localhost.other.example"],
        ["127.0.0.1.other.example:7857"],
        ["localhost:7857@other.example"],
        ["localhost", "other.example"],
    ],
)
def test_any_other_host_header_gets_no_data(server, path, hosts):
    status, _, body = ask(server, path, hosts=hosts)
    assert status == 403
    assert b"neutral" not in body


@pytest.mark.parametrize("method", ["GET", "HEAD", "POST"])
@pytest.mark.parametrize("path", ["/", "/data.json", "/favicon.ico"])
def test_nothing_is_served_without_the_whole_secret(server, path, method):
    secret = server.root.strip("/")
    for root in ("", f"/{secret[:-1]}", f"/{secret}0", f"/{'0' * len(secret)}", "/%C3%A9"):
        status, headers, body = ask(server, path, method, root=root)
        assert status == 403
        assert body in (b"", b"Open the whole address that `pulse dashboard` last printed.\n")
        assert secret not in str(headers)


def test_each_start_has_a_secret_of_its_own(server):
    with serving() as other:
        assert ask(other, root=server.root.rstrip("/"))[0] == 403


def test_the_secret_is_in_no_answer_and_no_log(server, capfd):
    answers = [ask(server, path) for path in ("/", "/data.json", "/missing")]
    said = "".join(f"{headers}{body}" for _, headers, body in answers) + "".join(capfd.readouterr())
    assert server.root.strip("/") not in said


@pytest.mark.parametrize("method", ["POST", "PUT", "PATCH", "DELETE", "OPTIONS"])
def test_it_is_read_only(server, method):
    assert ask(server, method=method)[0] == 405


@pytest.mark.parametrize("path", ["/config.json", "/.env", "/../config.json", "/assets/page.css"])
def test_no_path_names_a_file(server, configure, path):
    configure()
    assert ask(server, path)[0] == 404


def test_the_page_comes_with_a_strict_policy_and_is_not_shared_or_cached(server):
    _, headers, _ = ask(server, method="HEAD")
    policy = headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    assert headers["Cache-Control"] == "no-store"
    assert "Access-Control-Allow-Origin" not in headers


def test_an_unforeseen_failure_is_named_by_type_and_the_server_goes_on(server, monkeypatch, capfd):
    with monkeypatch.context() as patched:
        patched.setattr(server.snapshots, "take", lambda now: {}["private words"])
        status, _, body = ask(server)
    assert (status, body) == (500, b"unexpected KeyError; run `pulse doctor`.\n")
    assert capfd.readouterr().err == "pulse: unexpected KeyError\n"
    assert ask(server)[0] == 200
