// Text on its way to the workspace. The browser holds it as a draft until a file does.
//
// A draft is {place, path, text, revision, sent}: `revision` is that of the file which the text is to replace, and
// `sent` is a text that was sent without an answer, or null. With `aside`, the text is to go beside the file.
// Each has a key of its own, so no tab writes over another's. While a page has the file open, the draft names that
// `tab`. Any other draft is left over, and any tab delivers it.

import {ask, isUnreachable, onReconnect} from './connection.js';
import {button, download, el, sentence} from './dom.js';
import {announce, withNews} from './news.js';
import {isRefused, keysFrom, recall, remember} from './storage.js';

const randomName = () => crypto.getRandomValues(new BigUint64Array(2)).join('-');

// The browser may keep a page that was left, frozen and with its locks, and show it again for Back.
const onRestore = (listener, signal) =>
  addEventListener('pageshow', ({persisted}) => persisted && listener(), {signal});

// The user has been elsewhere, and may have changed files there.
export function onReturn(listener, signal) {
  addEventListener('focus', listener, {signal});
  onRestore(listener, signal);
}

export const thisTab = randomName();

// The browser lets go of a lock however its tab ends. At a plain http address it has no locks, and then a tab may also
// deliver another's draft, which a save's revision makes harmless.
function holdLockUntilLeft() {
  const left = new Promise((resolve) => addEventListener('pagehide', resolve, {once: true}));
  navigator.locks?.request(thisTab, () => left).catch(() => {});
}
holdLockUntilLeft();
onRestore(holdLockUntilLeft);

// Keys sort by age.
export const newDraftKey = () => `draft:${Date.now()}:${randomName()}`;

export const nameOf = (path) => path.split('/').pop();

// Requests about files go one at a time, so that none overtakes a save.
let queue = Promise.resolve();
export function inTurn(job) {
  const result = queue.then(job);
  queue = result.catch(() => {});
  return result;
}

// As [key, draft], the oldest first.
export async function leftDrafts() {
  const keys = keysFrom('draft:').sort();
  if (keys.length === 0) return [];
  const {held} = await navigator.locks?.query().catch(() => null) ?? {held: []};
  const open = [thisTab, ...held.map(({name}) => name)];
  return keys.map((key) => [key, recall(key)]).filter(([, draft]) => draft && !open.includes(draft.tab));
}

export class OtherWorkspace extends Error {}

// The server that answers may have been started on another workspace.
export async function fileOf({place, path}) {
  const file = withNews(await ask('load', place));
  if (file.path !== path) throw new OtherWorkspace(`the server has another workspace than that of ${path}`);
  return file;
}

// Gives the answer of the route `save`, with the file's `text`. `onSend` is to store the draft as it then is.
export async function send(draft, onSend) {
  const file = await fileOf(draft);
  if (file.text === draft.sent) draft.revision = file.revision;
  const text = draft.sent = draft.text;
  onSend();
  const answer = await ask('save', {...draft.place, text, revision: draft.revision});
  draft.sent = null;
  if (answer.saved) draft.revision = answer.revision;
  return {text, ...answer};
}

// Gives the path of the file that holds the text.
export async function sendAside(draft) {
  await fileOf(draft);
  return (await ask('keep', {...draft.place, text: draft.text})).kept;
}

async function deliver(key, draft) {
  const name = nameOf(draft.path);
  if (draft.aside) {
    announce('info', `The other version of ${name} is kept as `, el('code', {}, await sendAside(draft)), '.');
  } else if (!(await send(draft, () => remember(key, draft))).saved) {
    // The draft stays, so that the file's page offers the choice.
    const kept = await sendAside(draft);
    remember(key, {...draft, kept});
    announce('warn', el('strong', {}, `${name} was changed elsewhere. `), 'What you typed is kept as ',
      el('code', {}, kept), '. Open its page to choose between the two.');
    return;
  }
  remember(key, null);
}

const reported = new Set();

function reportStuck(key, {path, text}, error) {
  if (isUnreachable(error) || reported.has(key)) return;
  reported.add(key);
  const message = announce('bad', el('strong', {}, `Text for ${nameOf(path)} is only in this browser. `),
    sentence(error.message), el('div', {class: 'toolbar'},
      button('Download it', () => download(nameOf(path), text), {symbol: 'download'}),
      button('Delete it', () => {
        remember(key, null);
        message.remove();
      })));
}

export const deliverLeftDrafts = () => inTurn(async () => {
  for (const [key, draft] of await leftDrafts()) {
    if (!draft.kept) await deliver(key, draft).catch((error) => reportStuck(key, draft, error));
  }
});

onReconnect(deliverLeftDrafts);
onReturn(deliverLeftDrafts);
addEventListener('beforeunload', (event) => {
  if (keysFrom('draft:').some((key) => isRefused(key) && !recall(key).kept)) event.preventDefault();
});
