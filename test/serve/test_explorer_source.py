"""--source-url and --source-root.  test/browser/ has the links that the page makes of them."""

import json
import subprocess

import pytest

pytest_plugins = ["serving"]


def test_a_token_gets_only_the_settings_of_its_services(serve, tmp_path):
    (tmp_path / "tokens").write_text("read all\nread team shop\n")
    server = serve("--tokens", tmp_path / "tokens", "--source-url=https://example.com/?f={file}",
                   "--source-url=shop2=https://example.com/secret/{file}", "--source-root=/app",
                   "--source-root=shop2=/a", "--source-root=shop2=/b")

    def ask(token, service):
        reply = server.get(f"/query/source?service={service}", {"Authorization": f"Bearer {token}"})
        return json.loads(reply.text)["rows"] if reply.status == 200 else reply.status

    assert ask("team", "shop") == [{"url": "https://example.com/?f={file}", "roots": ["/app"]}]
    assert ask("all", "shop2") == [
        {"url": "https://example.com/secret/{file}", "roots": ["/a", "/b"]}]
    assert ask("team", "shop2") == ask("team", "missing") == 403


@pytest.mark.parametrize("option", [
    "--source-url=javascript:alert({file})", "--source-url=shop=ftp://example.com/{file}",
    "--source-url=https://example.com/", "--source-url=https://example.com/{file}/{branch}",
    "--source-url=https://{service}.example.com/{file}", "--source-url=https:///{file}",
    b"--source-url=https://example.com/\xff{file}", "--source-root=/app"])
def test_a_wrong_setting_is_refused(option):
    run = subprocess.run(["pgprofile", "serve", "--store=prod", "--listen=127.0.0.1:0", option],
                         capture_output=True, text=True, timeout=60)
    assert run.returncode != 0 and "--source-url" in run.stderr
