"""Ways to look at a report in a real browser."""

import re
import shutil
import subprocess
import unicodedata

from programs import lacking

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


def launched():
    if not CHROMIUM:
        lacking("Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield driver.chromium.launch(executable_path=CHROMIUM, args=quiet)


class Chromium:
    """With the methods of `firefox.Firefox`."""

    def __init__(self, browser):
        self.browser = browser

    def open(self, file, width, height):
        self.page = visit(self.browser, file, width, height)

    def evaluate(self, expression):
        return self.page.evaluate(expression)

    def screenshot(self):
        return self.page.screenshot()

    def pdf(self):
        return self.page.pdf(format="A4")


def printed_pages(tab):
    """The text of each page of the print."""
    if not shutil.which("pdftotext"):
        lacking("pdftotext")
    read = subprocess.run(["pdftotext", "-", "-"], input=tab.pdf(), capture_output=True, check=True)
    text = unicodedata.normalize("NFKC", read.stdout.decode())
    return [" ".join(page.split()) for page in text.split("\f")[:-1]]


def visit(browser, file, width=1200, height=900):
    page, requests = browser.new_page(viewport={"width": width, "height": height}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri(), wait_until="load")
    page.wait_for_load_state("networkidle")
    assert requests == [file.as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    return page


def sections(file):
    return re.findall(r'<section id="(\w+)"', file.read_text(encoding="utf-8"))


def require_rounding(text, *values):
    """Each figure in the text is its value, rounded to the digits that are shown."""
    figures = re.findall(r"(\d[\d,]*)(?:\.(\d+))?(%?)", text)[: len(values)]
    for (whole, decimals, percent), value in zip(figures, values, strict=True):
        shown = float(f"{whole.replace(',', '')}.{decimals}")
        assert abs(shown - value * (100 if percent else 1)) <= 0.5001 * 10 ** -len(decimals)


def cells(page, table):
    rows = page.locator(f"#{table} tbody tr").all()
    return [row.locator("th, td").all_text_contents() for row in rows]


def smallest_chart_text(page):
    """In pixels on the screen."""
    size = """text => {
        const { a, b } = text.getScreenCTM();
        return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
    }"""
    return min(page.locator("svg text").evaluate_all(f"texts => texts.map({size})"))
