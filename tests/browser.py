"""Chromium, cut off from the network."""

import os
import shutil

from tests.support import needs
from tests.workflow import call


def browser(folder, *words):
    chromium = shutil.which("chromium")
    needs(chromium, "chromium on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    options = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", *quiet]
    options += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={folder / 'profile'}"]
    options += ["--no-sandbox"] if os.geteuid() == 0 else []
    return call(chromium, *options, *words)
