"""Drives the lab in headless Chromium or Firefox.

The browser can reach nothing but the loopback address: its own services are off, and no name resolves.
"""
import contextlib
import os
import shutil
import tempfile

from selenium import webdriver
from selenium.common.exceptions import (ElementClickInterceptedException, StaleElementReferenceException,
                                        TimeoutException)
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.firefox.service import Service as FirefoxService
from selenium.webdriver.support.ui import WebDriverWait

LAPTOP = (1366, 768)
PHONE = (390, 844)
PATIENCE = 60  # seconds; only a failing test waits that long

SERVICES = ["AutofillServerCommunication", "CertificateTransparencyComponentUpdater", "MediaRouter",
            "NetworkTimeServiceQuerying", "OptimizationHints", "Translate"]
FLAGS = ["--headless=new", "--disable-gpu", "--disable-dev-shm-usage", "--hide-scrollbars",
         "--no-sandbox",  # which containers cannot set up
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server",
         "--disable-background-networking", "--disable-component-update", "--disable-default-apps",
         "--disable-component-extensions-with-background-pages", "--disable-domain-reliability",
         "--disable-breakpad", "--disable-sync", "--no-first-run", "--no-pings",
         "--disable-features=" + ",".join(SERVICES)]


class Browser:
    """One window. `driver` is Selenium's, for whatever the methods here do not cover."""

    def __init__(self, driver):
        self.driver = driver

    def open(self, url):
        self.driver.get(url)

    def script(self, source, *arguments):
        return self.driver.execute_script(source, *arguments)

    def wait(self, condition, what="a condition"):
        """Waits until `condition()` gives something true, and returns that."""
        waiter = WebDriverWait(self.driver, PATIENCE, 0.05, [StaleElementReferenceException])
        try:
            return waiter.until(lambda _: condition())
        except TimeoutException:
            page = self.script("return document.body.innerText")
            raise AssertionError(f"waited in vain for {what}\n{self.errors()}\n{page[-3000:]}") from None

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector, text=""):
        """Waits for a visible element that matches `selector` and holds `text`."""
        match = """return [...document.querySelectorAll(arguments[0])].find((element) =>
            element.checkVisibility() && (element.innerText ?? element.textContent).includes(arguments[1]))"""
        return self.wait(lambda: self.script(match, selector, text), f"{selector} with {text!r}")

    def click(self, selector, text=""):
        """An answer from the server can move the element just as the pointer comes down. Such a click is
        kept from whatever it hit, and made again."""
        def lands():
            element = self.find(selector, text)
            self.script("""const [element] = arguments;
                element.scrollIntoView({block: 'center'});
                window.aim = new AbortController();
                if (element.disabled) window.aim.abort();  // it gets no click to wait for
                addEventListener('click', (event) => {
                  if (element.contains(event.target)) return window.aim.abort();
                  event.preventDefault();
                  event.stopImmediatePropagation();
                }, {capture: true, signal: window.aim.signal});""", element)
            with contextlib.suppress(ElementClickInterceptedException, StaleElementReferenceException):
                element.click()
            return self.script("""const hit = window.aim?.signal.aborted ?? true;
                window.aim?.abort();
                return hit;""")

        self.wait(lands, f"a click to land on {selector} with {text!r}")

    def press(self, *keys, holding=None):
        """Types into whatever has the focus."""
        actions = webdriver.ActionChains(self.driver, duration=0)
        if holding:
            actions.key_down(holding).send_keys(*keys).key_up(holding).perform()
        else:
            actions.send_keys(*keys).perform()

    def errors(self):
        """Uncaught exceptions and breaches of the content policy since the last call."""
        if self.driver.name == "firefox":
            return []  # its driver keeps no log
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["level"] == "SEVERE" and entry["source"] != "network"]

    def look(self, size=LAPTOP, theme="light"):
        """Sets the window's size, and the theme that the system prefers."""
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": theme}]})
        self.driver.execute_async_script("setTimeout(arguments[0], 200)")  # editors lay out after a delay

    def screenshots(self, stem, selector=None):
        """Writes STEM-laptop-light.png and its three siblings, scrolled to `selector` if there is one."""
        for name, size in (("laptop", LAPTOP), ("phone", PHONE)):
            for theme in ("light", "dark"):
                self.look(size, theme)
                if selector:
                    self.script("document.querySelector(arguments[0]).scrollIntoView()", selector)
                self.driver.save_screenshot(f"{stem}-{name}-{theme}.png")
        self.look()


@contextlib.contextmanager
def firefox(downloads):
    """Like chromium(). geckodriver turns the browser's own services off."""
    programs = [shutil.which(name) for name in ("firefox-esr", "geckodriver")]
    if not all(programs):
        raise RuntimeError("this test needs firefox-esr and geckodriver; ./dev test-site installs them")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        options = webdriver.FirefoxOptions()
        options.binary_location = programs[0]
        options.add_argument("-headless")
        options.ignore_local_proxy_environment_variables()
        for name, value in {"network.dns.disabled": True, "network.proxy.type": 0,
                            "network.manage-offline-status": False, "browser.download.folderList": 2,
                            "browser.download.dir": str(downloads)}.items():
            options.set_preference(name, value)
        service = FirefoxService(programs[1], log_path=os.devnull, env={**os.environ, "HOME": home})
        driver = webdriver.Firefox(service=service, options=options)
        try:
            driver.set_window_size(*LAPTOP)
            yield Browser(driver)
        finally:
            driver.quit()


@contextlib.contextmanager
def chromium(*flags, preferences=None):
    """Gives a Browser with a fresh profile, and closes it afterwards."""
    programs = [shutil.which(name) for name in ("chromium", "chromedriver")]
    if not all(programs):
        raise RuntimeError("the browser tests need chromium and chromedriver; ./dev setup installs them")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        options = webdriver.ChromeOptions()
        options.binary_location = programs[0]
        options.ignore_local_proxy_environment_variables()
        options.add_experimental_option("prefs", preferences or {})
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        for flag in [*FLAGS, f"--user-data-dir={home}/profile", *flags]:
            options.add_argument(flag)
        service = Service(programs[1], env={**os.environ, "HOME": home})
        driver = webdriver.Chrome(service=service, options=options)
        try:
            browser = Browser(driver)
            browser.look()
            yield browser
        finally:
            driver.quit()
