import http.client
import mimetypes
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from edgesig.errors import EdgesigError
from edgesig.web.serving import WebServer, new_app

PAGE = """
from flask import render_template
from edgesig.web.serving import PrivateServer, new_app

app = new_app("edgesig.web")
app.add_url_rule("/", "page", lambda: render_template("base.html"), methods=["GET", "POST"])
server = PrivateServer(app, 0)
print(server.address, flush=True)
server.run()
"""


@pytest.fixture(scope="module")
def address():
    with subprocess.Popen([sys.executable, "-c", PAGE], stdout=subprocess.PIPE, text=True) as server:
        yield urlsplit(server.stdout.readline().strip())
        server.kill()


def fetch(address, path, method="GET", **headers):
    connection = http.client.HTTPConnection(address.netloc)
    connection.request(method, path, headers=headers)
    with connection.getresponse() as response:
        response.text = response.read().decode()
    connection.close()
    return response


def test_the_printed_address_sets_a_cookie_for_a_path_that_strangers_never_see(address):
    assert address.hostname == "127.0.0.1"
    first = fetch(address, f"/?{address.query}")
    assert first.status == 200
    assert "default-src 'none'" in first.headers["Content-Security-Policy"]
    cookie, *attributes = first.headers["Set-Cookie"].split("; ")
    path = next(each for each in attributes if each.startswith("Path=")).removeprefix("Path=")
    assert {"HttpOnly", "SameSite=Strict"} <= {*attributes} and len(path) > 12
    assert fetch(address, f"{path}shared/look.css", Cookie=cookie).status == 200
    for stranger in ("/", "/?secret=", "/?secret=%C3%A9", "/shared/look.css", "/missing", "//shared"):
        refusal = fetch(address, stranger, Cookie="edgesig=guess")
        assert refusal.status == 403
        assert path.strip("/") not in refusal.text + str(refusal.headers)


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_the_secret_is_not_enough_from_another_site(address, method):
    path = f"/?{address.query}"
    assert fetch(address, path, method, Origin=f"http://{address.netloc}").status == 200
    for origin in ("null", "http://127.0.0.1:1", "http://other.example"):
        assert fetch(address, path, method, Origin=origin).status == 403
    for host in ("other.example", f"other.example:{address.port}", "127.0.0.1"):
        assert fetch(address, path, method, Host=host).status == 403


def test_a_port_in_use_is_named(address):
    with pytest.raises(EdgesigError, match=f"127.0.0.1:{address.port}: .*--port"):
        WebServer(new_app("edgesig.web"), address.port)


def test_it_serves_on_the_socket_that_systemd_passes():
    with socket.create_server(("127.0.0.1", 0)) as held:
        passed = f"import os; os.dup2({held.fileno()}, 3); os.environ['LISTEN_PID'] = str(os.getpid())"
        command = [sys.executable, "-c", passed + PAGE]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, pass_fds=[held.fileno()]) as server:
            try:
                address = urlsplit(server.stdout.readline().strip())
                assert address.port == held.getsockname()[1]
                assert fetch(address, f"/?{address.query}").status == 200
            finally:
                server.kill()


def test_scripts_are_served_as_scripts_whatever_the_registry_says():
    mimetypes.add_type("text/plain", ".js")
    client = new_app("edgesig.web.console").test_client()
    with client.get("/static/console.js", base_url="http://127.0.0.1") as response:
        assert response.mimetype == "text/javascript"
