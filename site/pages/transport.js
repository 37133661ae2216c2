// Takes a request to a worker, with the workspace, and stores what the route changes there.

import {commit, snapshot} from './store.js';
import {routeTable, runInWorker} from './workers.js';

const failure = (status, error) => ({status, answer: {error}});

// A worker changes only its own copy of the files. If another has changed one of the same meanwhile, in this tab or
// any other, the route starts again.
async function runInWorkspace(request, route, signal) {
  for (;;) {
    const files = await snapshot();
    const reply = await runInWorker({...request, files}, route, signal);
    const outcome = await commit(files, reply.changes ?? []);
    if (outcome === 'stale') continue;
    const claimsToKeep = ['save', 'keep', 'import'].includes(request.name);
    return outcome === 'refused' && claimsToKeep ? failure(507, 'this browser does not store it') : reply;
  }
}

let lastChange = Promise.resolve();

// Routes that must finish go in order, and are never stopped.
function runInOrder(request, route) {
  const reply = lastChange.then(() => runInWorkspace(request, route));
  lastChange = reply.catch(() => {});
  return reply;
}

// Gives {status, answer}, as the server would.
export async function send(name, body, {signal}) {
  let reply;
  try {
    const route = (await routeTable())[name];
    const run = route.mustFinish ? runInOrder : route.usesWorkspace ? runInWorkspace : runInWorker;
    reply = await run({name, body}, route, signal);
  } catch (error) {
    reply = failure(500, error.message);
  }
  signal?.throwIfAborted();
  return reply;
}
