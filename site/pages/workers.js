// The workers that run uirc.wasm. Each has one request at a time, so an endless program affects no other, and is
// stopped by ending its worker.

const USUAL_WORKERS = 2;
const MOST_WORKERS = 8;
const PATIENCE_MS = 250;  // less than this is not worth a new worker's start
const MOST_IDLE_BYTES = 256 << 20;  // WebAssembly never gives memory back
const COURSE_VERSION = 1;

async function download(name, read) {
  const response = await fetch(name);
  if (!response.ok) throw new Error(`${name} is missing from this site (status ${response.status})`);
  // Some hosts answer for a missing file with the home page.
  return read(response).catch((error) => {
    throw new Error(`${name} is damaged, or missing from this site (${error.message})`);
  });
}

let loading = null;

async function load() {
  const [module, course] = await Promise.all([
    download('uirc.wasm', (response) => response.arrayBuffer().then(WebAssembly.compile)),
    download('course.json', (response) => response.json())]);
  if (course.version !== COURSE_VERSION) throw new Error('course.json was written by a later uirc than this site\'s');
  const parts = {module, course: course.files};
  const first = new RouteWorker(parts);
  const {routes} = await first.started;
  release(first);
  return {parts, routes, ungraded: course.ungraded};
}

function loaded() {
  loading ??= load().catch((error) => {
    loading = null;
    throw new Error(`the compiler could not be loaded: ${error.message}`);
  });
  return loading;
}

export const routeTable = async () => (await loaded()).routes;

export const ungradedExercises = async () => (await loaded()).ungraded;

const alive = new Set();
const idle = [];
const waiting = [];  // functions that take a worker

class RouteWorker {
  constructor(parts) {
    this.thread = new Worker('worker.js', {type: 'module'});
    this.thread.onmessage = ({data}) => data.crash ? this.end(new Error(data.crash)) : this.pending.resolve(data);
    this.thread.onerror = ({message}) => this.end(new Error(message ?? 'a worker did not start'));
    this.files = new Map();  // its copy of the workspace
    alive.add(this);
    this.started = this.post(parts);
  }

  post(message) {
    this.thread.postMessage(message);
    return new Promise((resolve, reject) => { this.pending = {resolve, reject}; });
  }

  // It is sent only the files that differ from its own. Null stands for one that is gone.
  async run({name, body, files = this.files}) {
    const usesWorkspace = files !== this.files;
    const paths = new Set([...files.keys(), ...this.files.keys()]);
    const news = [...paths].filter((path) => files.get(path) !== this.files.get(path));
    const changes = news.map((path) => [path, files.get(path) ?? null]);
    const reply = await this.post({name, body, usesWorkspace, changes});
    this.files = new Map([...files, ...reply.changes]);
    if (reply.memory > MOST_IDLE_BYTES) this.end();
    return reply;
  }

  end(reason) {
    this.thread.terminate();
    alive.delete(this);
    this.pending.reject(reason);
  }
}

function release(worker) {
  if (!alive.has(worker)) return;
  if (waiting.length > 0) waiting.shift()(worker);
  else if (idle.length < USUAL_WORKERS) idle.push(worker);
  else worker.end();
}

let growing = null;

// While requests wait, there is one more worker after each pause. One that saves work does not wait at the limit.
function grow(parts) {
  growing = null;
  if (waiting.length === 0) return;
  if (alive.size < MOST_WORKERS || waiting[0].isUrgent) release(new RouteWorker(parts));
  growing = setTimeout(grow, PATIENCE_MS, parts);
}

function acquire(parts, isUrgent) {
  if (idle.length > 0) return idle.pop();
  if (alive.size < USUAL_WORKERS) return new RouteWorker(parts);
  if (!growing) growing = setTimeout(grow, PATIENCE_MS, parts);
  return new Promise((take) => waiting[isUrgent ? 'unshift' : 'push'](Object.assign(take, {isUrgent})));
}

// Gives {status, answer, changes}.
export async function runInWorker(request, {seconds, mustFinish}, signal) {
  const worker = await acquire((await loaded()).parts, mustFinish);
  const timers = [];
  const endAfter = (ms, reason) => timers.push(setTimeout(() => worker.end(reason), ms));
  const onAbort = () => endAfter(PATIENCE_MS, signal.reason);
  try {
    await worker.started;
    signal?.throwIfAborted();
    signal?.addEventListener('abort', onAbort);
    endAfter(1000 * seconds,
      new Error(`stopped after ${seconds} seconds, which is all that the lab allows this request; try smaller sizes`));
    return await worker.run(request);
  } finally {
    signal?.removeEventListener('abort', onAbort);
    timers.forEach(clearTimeout);
    release(worker);
  }
}
