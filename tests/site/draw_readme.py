"""Takes the README's screenshot. Usage: PYTHONPATH=tests/serve python3 tests/site/draw_readme.py UIRC"""
from browser import chromium
from harness import ROOT, Server
from PIL import Image

PICTURE = ROOT / "docs/pictures/lab.png"

with Server() as server, chromium() as browser:
    browser.look((1000, 2400))
    browser.open(f"{server.url}#/lesson/convolution/conv1d-padded")
    card = browser.find("[data-exercise=conv1d-padded]", "error[bounds]")
    browser.script("""arguments[0].querySelectorAll('.statement, .drawer, .runner')
          .forEach((part) => part.remove());
        arguments[0].querySelector('.CodeMirror').CodeMirror.setSize(null, 150);
        arguments[0].querySelector('.CodeMirror').CodeMirror.scrollTo(0, 259)""", card)
    card.screenshot(str(PICTURE))
Image.open(PICTURE).convert("RGB").quantize(128).save(PICTURE, optimize=True)
