"""What other web sites cannot do, and that a visitor's text stays text."""

import re
from html.parser import HTMLParser

import pytest

import app.page.render  # noqa: F401  (it registers the tabs)
from app.rendering.registry import TABS
from benchmarks.serving import Server
from tests.app.sharing.exported import views_in
from tests.app.support import SUM, view

MARKUP = "<x-evil onload='1'></script>"


def compile_with(server, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return server.http.post("api/v1/compilations", json={"source": SUM}, headers=headers)


@pytest.mark.parametrize("host", ["localhost:1", "127.0.0.1", "[::1]:80", "192.168.1.20:8000"])
def test_localhost_and_addresses_are_ours(server, host):
    assert compile_with(server, host=host, origin=f"http://{host}").status_code == 200


@pytest.mark.parametrize("host", ["rebound.example", "localhost.example", "127.0.0.1.example", "["])
def test_a_foreign_host_is_refused(server, host):
    assert server.http.get("", headers={"host": host}).json()["limit"] == "allowed_hosts"
    assert compile_with(server, host=host).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://other.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"sec_fetch_site": "cross-site", "sec_fetch_mode": "navigate"},
        {"sec_fetch_site": "same-site", "sec_fetch_mode": "no-cors"},
    ],
)
def test_a_cross_site_request_is_refused(server, headers):
    refused = compile_with(server, **headers)
    assert refused.status_code == 403
    assert "access-control-allow-origin" not in refused.headers


def test_other_sites_may_link_here_but_not_fetch(server):
    def status(mode):
        headers = {"sec-fetch-site": "cross-site", "sec-fetch-mode": mode}
        return server.http.get("", headers=headers).status_code

    assert (status("navigate"), status("no-cors")) == (200, 403)


def test_the_policy_is_strict_and_only_an_embed_can_be_framed(server, compiled):
    link = server.post("links", compilation=compiled["id"], view={"stage": "lower"})["id"]
    page, again, embed = (
        server.http.get(path).headers["content-security-policy"]
        for path in (f"l/{link}", f"l/{link}", f"l/{link}/embed")
    )
    assert page.startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in page + embed
    assert page != again  # by its nonce
    assert "frame-ancestors 'self'" in page
    assert "frame-ancestors" not in embed


def tags_in(html):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    parser.feed(html)
    return tags


def test_names_strings_output_and_titles_stay_text(server):
    source = f"""
        @text = constant [{len(MARKUP) + 1} x i8] c"{MARKUP}\\00"
        declare i32 @puts(ptr)
        define i32 @"{MARKUP}"(i32 %"{MARKUP}a") noinline {{
        "{MARKUP}b":
          %"{MARKUP}c" = call i32 @puts(ptr @text)
          ret i32 %"{MARKUP}a"
        }}
        define i32 @main() {{
          %r = call i32 @"{MARKUP}"(i32 0)
          ret i32 %r
        }}"""
    id_ = server.post("compilations", source=source, options={"opt": 0})["id"]
    state = {"stage": "input", "function": MARKUP, "stdin": MARKUP, "ran": "1", "a": id_}
    link = server.post("links", compilation=id_, view=state, title=MARKUP, description=MARKUP)["id"]
    step = {"link": link, "caption": MARKUP}
    lecture = server.post("lectures", steps=[step, step], title=MARKUP)["id"]
    room = server.http.post("rooms", json={"source": source, "state": {"c": id_, **state}}).json()
    pages = [view(server.http, c=id_, tab=tab, **state) for tab in TABS]
    pages.append(server.http.post("page/frame", data={"c": id_, **state}).text)
    export = server.http.post(f"page/export/{id_}", json={"functions": [MARKUP], "title": MARKUP})
    assert export.status_code == 200
    pages += [export.text, *{html for tabs in views_in(export.text)[0] for html in tabs.values()}]
    for path in (f"l/{link}", f"l/{link}/embed", f"l/{lecture}", f"r/{room['code']}", "r/<x-evil>"):
        pages.append(server.http.get(path).text)
    for graph in ("cfg", "domtree"):
        path = f"api/v1/compilations/{id_}/stages/input/{graph}.svg"
        pages.append(server.http.get(path, params={"function": MARKUP}).text)
    assert sum("x-evil" in page for page in pages) > 14
    assert not [page for page in pages if "x-evil" in tags_in(page)]


def test_the_log_holds_no_source(server):
    server.post("compilations", source="fn confidential() { 1 + }")
    server.http.post("api/v1/compilations", content=b'{"source": "confidential", "x": 1}')
    server.http.get("?stdin=confidential")
    assert "confidential" not in server.log.read_text()


def test_behind_a_proxy_with_a_name_and_a_path_prefix(tmp_path):
    public = "https://uni.example/compilers/phiscope"
    with Server(tmp_path, public_url=public) as server:
        assert compile_with(server, host="uni.example", origin="https://uni.example").is_success
        link = server.post("links", compilation=compile_with(server).json()["id"])
        assert link["url"] == f"{public}/l/{link['id']}"
        stripped = server.url.removesuffix("compilers/phiscope/")
        for base in (server.url, stripped):  # a proxy may take the prefix off, or leave it on
            page = server.http.get(f"{base}l/{link['id']}").text
            assert '<base href="/compilers/phiscope/">' in page
            script = re.search(r'src="(static/page\.js[^"]*)"', page)[1]
            assert "immutable" in server.http.get(base + script).headers["cache-control"]
