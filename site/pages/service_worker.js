/* eslint-env serviceworker */
/* global FILES, DIGEST */
// Keeps every file of one version of the site, and answers from those. uirc site lists them in files.js, and the
// browser installs this worker anew whenever that changes.

importScripts('files.js');

const {scope} = registration;
const CACHE = `${scope} ${DIGEST}`;

const addressOf = (path) => scope + path.split('/').map(encodeURIComponent).join('/');

addEventListener('install', (event) => event.waitUntil(
  caches.open(CACHE).then((cache) =>
    cache.addAll(FILES.map((path) => new Request(addressOf(path), {cache: 'no-cache'}))))));

addEventListener('message', () => skipWaiting());

async function takeOver() {
  const older = (await caches.keys()).filter((name) => name.startsWith(`${scope} `) && name !== CACHE);
  await Promise.all(older.map((name) => caches.delete(name)));
  await clients.claim();
}

addEventListener('activate', (event) => event.waitUntil(takeOver()));

// Some hosts redirect index.html to its folder, so that is the name under which it is kept.
async function answer(request) {
  const address = new URL(request.url);
  const path = address.origin + address.pathname.replace(/\/index\.html$/, '/');
  return await caches.match(path, {cacheName: CACHE, ignoreVary: true}) ?? fetch(request);
}

addEventListener('fetch', (event) => event.respondWith(answer(event.request)));
