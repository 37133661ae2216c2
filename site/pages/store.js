// The workspace, in IndexedDB: each file's bytes under its path. Two sites on one host each have their own.
// What the browser refuses to store is held for as long as the tab lasts, and offered again with each change.

const FORMAT = 1;
const FILES = 'files';
const STAMP = '';  // the key of a number that each change raises, so that a tab need not read all the files again

// Tells of a 'change' in `refusal()`, and that the storage was 'cleared' while this tab had a copy.
export const events = new EventTarget();

const result = (request) => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

let database = null;

async function open() {
  const request = indexedDB.open(`uirc:${new URL('.', location).pathname}`, FORMAT);
  request.onupgradeneeded = () => request.result.createObjectStore(FILES);
  const opened = await result(request);
  opened.onclose = opened.onversionchange = () => {
    opened.close();
    database = null;
  };
  return opened;
}

// Gives what `work` does, once all of it is on the disk.
async function inTransaction(mode, work) {
  database ??= await open();
  const transaction = database.transaction(FILES, mode, {durability: 'strict'});
  const done = new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  const outcome = work(transaction.objectStore(FILES)).catch((error) => {
    if (!transaction.error) transaction.abort();
    throw error;
  });
  return (await Promise.all([outcome, done]))[0];
}

const same = (a, b) => a && b ? a.length === b.length && a.every((byte, k) => byte === b[k]) : !a && !b;

let stored = {stamp: null, files: new Map()};  // as last seen
const held = new Map();  // by path, {before, after}
let reason = null;

// Why the browser last refused, or null if all is stored.
export const refusal = () => reason;

function report(error) {
  if (error?.name === reason?.name) return;
  reason = error;
  events.dispatchEvent(new Event('change'));
}

// A file that another tab has changed meanwhile is no longer held. Its text is still a draft, so its page offers both.
async function refresh(files) {
  const stamp = await result(files.get(STAMP)) ?? null;
  if (stamp === stored.stamp) return;
  if (stamp === null) {
    for (const [path, after] of current()) held.set(path, {after});
    events.dispatchEvent(new Event('cleared'));
  }
  const paths = IDBKeyRange.lowerBound(STAMP, true);
  const [keys, values] = await Promise.all([result(files.getAllKeys(paths)), result(files.getAll(paths))]);
  stored = {stamp, files: new Map(keys.map((path, k) => [path, values[k]]))};
  for (const [path, {before}] of held) {
    if (!same(before, stored.files.get(path))) held.delete(path);
  }
}

function withChanges(files, changes) {
  return new Map([...new Map([...files, ...changes])].filter(([, bytes]) => bytes));
}

const current = () => withChanges(stored.files, [...held].map(([path, {after}]) => [path, after]));

let queue = Promise.resolve();
const inOrder = (job) => queue = queue.then(job, job);

// The files, as a Map from paths to bytes.
export const snapshot = () => inOrder(async () => {
  await inTransaction('readonly', refresh).catch(report);
  return current();
});

// Makes all the changes or none. They are [path, bytes or null], and were made to the snapshot `seen`.
// Gives 'stored'; 'stale', if one of those files has changed since; or 'refused', if they are only held.
export const commit = (seen, changes) => inOrder(async () => {
  if (changes.length + held.size === 0) return 'stored';
  let isStale;
  const hold = () => {
    const now = current();
    isStale = changes.some(([path]) => !same(seen.get(path), now.get(path)));
    for (const [path, after] of isStale ? [] : changes) held.set(path, {before: stored.files.get(path), after});
  };
  try {
    const stamp = await inTransaction('readwrite', async (files) => {
      await refresh(files);
      hold();
      for (const [path, {after}] of held) after ? files.put(after, path) : files.delete(path);
      const next = Math.max(Date.now(), stored.stamp + 1);
      files.put(next, STAMP);
      return next;
    });
    stored = {stamp, files: current()};
    held.clear();
    report(null);
  } catch (error) {
    if (isStale === undefined) hold();
    report(error);
  }
  return isStale ? 'stale' : reason ? 'refused' : 'stored';
});
