"""A real server on a free loopback port, and a tab that uses it."""

import shutil
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
from playwright.sync_api import expect

from bagwise import Project
from bagwise.formats.options import ReadOptions
from bagwise.web.server import Server
from tests import tiny

PATIENCE = 40
expect.set_options(timeout=PATIENCE * 1000 / 4)


def read_tags(path):
    return {image: list(filter(None, cell.split(";"))) for image, cell in tiny.read_tags(path).items()}


def write_tags(folder, tags):
    tiny.write_tags(folder, {image: ";".join(words) for image, words in tags.items()})


def plant_faults(folder):
    """One scan gets a word that it does not show, and another a copy. Tests rely on no ranking."""
    tags = read_tags(folder / "tags.csv")
    image, original = list(tags)[:2]
    word = min({word for words in tags.values() for word in words} - set(tags[image]))
    tags[image].append(word)
    shutil.copy(folder / original, folder / "copy.jpg")
    tags["copy.jpg"] = tags[original]
    write_tags(folder, tags)
    return SimpleNamespace(folder=folder, tags=tags, image=image, word=word, original=original)


def stored(folder):
    """The answers on the disk, as another process would find them."""
    return Project.open(folder).workspace.answer_log.answers()


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


class Api:
    def __init__(self, url):
        self.url, self.http = url, httpx.Client(base_url=f"{url}api/", timeout=PATIENCE, trust_env=False)

    def get(self, path, **values):
        return _accepted(self.http.get(path, params=values))

    def post(self, path, **body):
        return _accepted(self.http.post(path, json=body))

    def settle(self):
        """Wait until the last check knows every answer."""

        def status():
            now = self.get("status", rerank=True)
            return not now["activity"] and (now["error"] or (now["checked"] and not now["behind"])) and now

        return until(status)


def _accepted(reply):
    assert reply.status_code == 200, reply.text
    return reply.json()


@contextmanager
def serving(folder, *, port=0, wait=True):
    server = Server(Project.open(folder), ReadOptions(), port=port)
    thread = threading.Thread(target=server.run)
    thread.start()
    api = Api(server.url)
    api.port, api.state = server.port, server.state
    try:
        if wait:
            api.settle()
        yield api
    finally:
        api.http.close()
        server.stop()
        thread.join()
        until(lambda: not server.state.activity)


class Tab:
    def __init__(self, page, url):
        self.page = page
        page.set_default_timeout(PATIENCE * 1000)
        page.goto(url)

    def __call__(self, selector):
        return self.page.locator(selector)

    def press(self, *keys):
        """As a person would: each key after a look at what the last one brought."""
        for key in keys:
            self.rest()
            self.page.keyboard.press(key)
        self.rest()

    def rest(self):
        self.page.wait_for_selector("body:not([aria-busy], :has([inert]))")

    def double_click(self, control):
        """The second click comes when the first has had its full effect, which is the worst case."""
        self.rest()
        control.hover()
        for count in (1, 2):
            self.page.mouse.down(click_count=count)
            self.page.mouse.up(click_count=count)
            self.rest()

    def type(self, text):
        """Into the dialog's field."""
        self("dialog input").first.fill(text)
        self.page.keyboard.press("Enter")
        expect(self("dialog form")).to_have_count(0)
        self.rest()

    def finding(self):
        """The image and the question in front."""
        return self(".finding .name").first.inner_text(), self(".finding h2").inner_text()

    def drag(self, frame, start, end, *, before_release=""):
        """From one point of the frame to another, in shares of its sides."""
        self.rest()
        area = frame.bounding_box()
        start, end = (
            (area["x"] + x * area["width"], area["y"] + y * area["height"]) for x, y in (start, end)
        )
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        if before_release:
            self.page.keyboard.press(before_release)
        self.page.mouse.up()

    def selected(self):
        return {tile.get_attribute("title") for tile in self("[aria-selected=true]").all()}
