"""Drives a real `autograder mark` through its links and forms, over HTTP or in a browser."""

import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urljoin, urlsplit

import requests
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from support import COMMAND


@contextmanager
def marking(results):
    """The address of a running `mark`, which is killed without warning afterwards."""
    command = [*COMMAND, "mark", results, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.kill()


def at(address, path):
    return urlsplit(address)._replace(path=path).geturl()


@dataclass
class Page:
    url: str
    status: int
    html: BeautifulSoup

    def text(self, selector="body"):
        return " ".join(" ".join(each.get_text(" ") for each in self.html.select(selector)).split())

    def follow(self, link):
        return load(urljoin(self.url, link["href"]))

    def submit(self, question, **typed):
        """Sends the question's form as this page has it, with these fields typed over."""
        form = self.html.find("input", {"name": "question", "value": question}).find_parent("form")
        fields = {
            each["name"]: each.get("value", each.text)
            for each in form.select("input:not([type=checkbox]), textarea")
        }
        return load(urljoin(self.url, form["action"]), fields | typed)


def load(url, form=None):
    with requests.Session() as session:
        session.trust_env = False
        reply = session.request("POST" if form else "GET", url, data=form)
    return Page(reply.url, reply.status_code, BeautifulSoup(reply.content, "html.parser"))


def student_page(address, student):
    """`student` is an id."""
    listing = load(at(address, "/students") + "&names=shown")
    links = listing.html.select(".sortable a")
    [link] = [a for a in links if a.text == student or a.text.endswith(f" ({student})")]
    return listing.follow(link)


def answer_page(address, student, question):
    page = student_page(address, student)
    return page.follow(page.html.find("a", string=question))


def list_answers(address, question):
    """Each distinct answer's page. `.text("#answer")` is the answer, `.members` its authors."""
    overview = load(at(address, "/questions") + "&names=shown")
    [card] = [
        h.parent for h in overview.html.select(".spread h2") if h.contents[0].strip() == question
    ]
    page, pages = overview.follow(card.a), {}
    while page.html.select("#answer") and urlsplit(page.url).path not in pages:
        pages[urlsplit(page.url).path] = page
        page = page.follow(page.html.select_one("[data-key=n]"))
    return list(pages.values())


def give_mark(address, student, question, points, comment=""):
    """Marks this student's answer, and so that of everyone who gave the same. Clears its flags."""
    page = answer_page(address, student, question).submit(question, points=points, comment=comment)
    assert page.status == 200, page.text()


def override(address, student, question, points, reason="A reason."):
    """None keeps the autograded score. Either way the question's flag is cleared."""
    typed = {"clear": ""} if points is None else {"points": points, "reason": reason}
    page = student_page(address, student).submit(question, **typed)
    assert page.status == 200, page.text()


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)
    # Autofocus takes effect when the page is first drawn, which can be after it has loaded.
    expect(page.locator("[autofocus]:not(:focus)")).to_have_count(0)
