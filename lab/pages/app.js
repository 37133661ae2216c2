// Starts the lab, and shows the page that the address names after its #.
// A page is a function of the rest of that address, and of a signal that fires when the page is left.

import {learnWords} from './colouring.js';
import {ask, checkWorkspace, isUnreachable, onReconnect} from './connection.js';
import {button, el, notice, sentence, show} from './dom.js';
import {deliverLeftDrafts} from './drafts.js';
import {homePage} from './home.js';
import {preview} from './host.js';
import {lessonPage} from './lesson.js';
import {migrateTheme, migrateWork} from './migration.js';
import {linkPage, playgroundPage} from './playground.js';
import {recall, remember} from './storage.js';
import {schedulesPage} from './views.js';

const pages = new Map([
  ['', {build: homePage, section: 'course'}],
  ['lesson', {build: lessonPage, section: 'course'}],
  ['playground', {build: playgroundPage, section: 'playground'}],
  ['link', {build: linkPage, section: 'playground'}],
  ['schedules', {build: schedulesPage, section: 'schedules'}],
]);

const main = document.getElementById('page');
let visit = null;
let isPrepared = false;

// A mail program may have escaped the slashes.
const addressParts = () => location.hash.replace(/%2f/gi, '/').replace(/^#\/?/, '').split('/');

function errorPage(error, signal) {
  onReconnect(navigate, signal);
  const title = isUnreachable(error) ? 'Waiting for the server' : 'This page cannot be shown';
  return {title, isError: true, element: el('div', {class: 'page empty'},
    el('h1', {}, title),
    isUnreachable(error) ? el('p', {class: 'muted'}, 'The page will open as soon as the server answers.')
      : notice('bad', sentence(error.message)),
    el('div', {class: 'toolbar'},
      button('Try again', navigate, {kind: 'primary'}), el('a', {class: 'button', href: '#/'}, 'Go to the course')))};
}

async function buildPage(signal) {
  try {
    const [name, ...rest] = addressParts();
    const page = pages.get(name);
    for (const link of document.querySelectorAll('[data-section]')) {
      link.ariaCurrent = link.dataset.section === page?.section ? 'page' : null;
    }
    if (!page) throw new Error(`there is no page called ${name}`);
    if (!isPrepared) {
      learnWords(await ask('words'));
      await checkWorkspace();
      await migrateWork();
      isPrepared = true;
    }
    return await page.build(rest, signal);
  } catch (error) {
    return errorPage(error, signal);
  }
}

// Shows what can be read before the routes answer, unless they are quicker.
async function showPreview(isWanted) {
  try {
    const early = await preview(addressParts());
    if (!early || !isWanted()) return;
    document.title = `${early.title} · uirc lab`;
    early.element.dataset.preview = '';
    show(main, early.element);
    scrollTo(0, 0);
  } catch {
    // The real page will say what is wrong.
  }
}

// If the reader has gone down a preview, gives a function that finds that place in the real page.
function placeInPreview() {
  if (!main.querySelector('[data-preview]') || scrollY === 0) return null;
  const blocks = () => [...main.querySelectorAll('article > *, .week')];
  const at = blocks().findIndex((block) => block.getBoundingClientRect().top > 0);
  const top = () => blocks().at(at).getBoundingClientRect().top;
  const before = top();
  return () => scrollBy(0, top() - before);
}

async function navigate() {
  const isFirst = visit === null;
  visit?.abort();
  const {signal} = visit = new AbortController();
  const scrolled = history.state?.scrolled;
  let isBuilt = false;
  if (!isPrepared) showPreview(() => !isBuilt && !signal.aborted);
  const {title, element, target, onShown, isError} = await buildPage(signal);
  isBuilt = true;
  if (signal.aborted) return;
  const keepPlace = !isError && placeInPreview();
  document.title = `${title} · uirc lab`;
  show(main, element);
  onShown?.();
  deliverLeftDrafts();
  if (!isFirst) main.focus({preventScroll: true});
  if (keepPlace) keepPlace();
  else scrollTo(0, 0);

  // Editors take their height once they have been laid out.
  await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  if (signal.aborted) return;
  if (keepPlace) keepPlace();
  else if (scrolled) scrollTo(0, scrolled);
  else target?.scrollIntoView();
  addEventListener('scrollend', () => history.replaceState({scrolled: scrollY}, ''), {signal});
}

function themeSwitch() {
  const root = document.documentElement;
  const system = matchMedia('(prefers-color-scheme: dark)');
  const control = button('', () => {
    const theme = isDark() ? 'light' : 'dark';
    apply((theme === 'dark') === system.matches ? null : theme);
    remember('theme', root.dataset.theme ?? null);
  }, {kind: 'quiet', symbol: 'moon', id: 'theme'});

  function isDark() {
    return root.dataset.theme ? root.dataset.theme === 'dark' : system.matches;
  }

  function apply(theme) {
    if (theme) root.dataset.theme = theme;
    else delete root.dataset.theme;
    control.ariaLabel = control.title = `Switch to the ${isDark() ? 'light' : 'dark'} theme`;
  }

  apply(recall('theme'));
  system.addEventListener('change', () => apply(root.dataset.theme));
  return control;
}

migrateTheme();
history.scrollRestoration = 'manual';
document.querySelector('.top-bar').append(themeSwitch());
document.getElementById('skip').addEventListener('click', () => main.focus());
addEventListener('hashchange', navigate);
navigate();
