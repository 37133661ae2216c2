/* eslint-env serviceworker */
/* global FILES, DIGEST */
// Keeps every file of one version of the site, and answers from those. uirc site lists them in files.js, and the
// browser installs this worker anew whenever that changes.

importScripts('files.js');

const {scope} = registration;
const CACHE = `${scope} ${DIGEST}`;

const addressOf = (path) => scope + path.split('/').map(encodeURIComponent).join('/');

// The low half of FNV-1a, as in course/versions.cpp.
const digestOf = (bytes) => bytes.reduce((hash, byte) => Math.imul(hash ^ byte, 0x1b3), 0x84222325) >>> 0;

// While a site is being uploaded, some of its files are still the old ones. A host may add to a page of HTML.
async function keep(cache, [path, digest]) {
  const response = await fetch(addressOf(path), {cache: 'no-cache'});
  const bytes = new Uint8Array(await response.clone().arrayBuffer());
  if (!response.ok || path && digestOf(bytes) !== digest) throw new Error(`${path} is missing, or of another version`);
  await cache.put(addressOf(path), response);
}

addEventListener('install', (event) => event.waitUntil(
  caches.open(CACHE).then((cache) => Promise.all(Object.entries(FILES).map((file) => keep(cache, file))))));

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
