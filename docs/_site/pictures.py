"""Redraws the manual's pictures from the example study. It needs Chromium."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

import lvqkit

IMAGES = Path(__file__).parents[1] / "images"


def main() -> None:
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch)
        subprocess.run([sys.executable, "-m", "lvqkit", "example", folder], check=True)
        study = lvqkit.analyze(
            folder / "metabolites.csv", "diagnosis", samples=folder / "samples.csv", panel=4, out=folder / "result"
        )
        for name in ("roc", "forest"):
            study.figure(name).savefig(IMAGES / f"{name}.png", dpi=130)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1180, "height": 800})
        page.goto((folder / "result" / "report.html").as_uri())
        page.locator("header").screenshot(path=IMAGES / "report.png")


if __name__ == "__main__":
    main()
