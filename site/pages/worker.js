// Runs in a Web Worker. Its first message has the compiled module and the course, and each later one a request.
// The routes find the course and the workspace in a file system that lies in this worker's memory.

import startUirc from './uirc.js';

const WORKSPACE = '/uir-course';

let FS, uirc;

function write(path, contents) {
  FS.mkdirTree(path.slice(0, path.lastIndexOf('/')));
  FS.writeFile(path, contents);
}

const reply = () => JSON.parse(new TextDecoder().decode(FS.readFile('/reply')));

async function start({module, course}) {
  const instantiateWasm = (imports, accept) =>
    WebAssembly.instantiate(module, imports).then((instance) => accept(instance, module));
  uirc = await startUirc({instantiateWasm});
  ({FS} = uirc);
  for (const [path, text] of Object.entries(course)) write(`/course/${path}`, text);
  FS.mkdir(WORKSPACE);
  uirc._uirc_start();
  return {routes: reply()};
}

// uirc replaces a file whole, so one that has changed has another inode.
function inodes(found = new Map(), folder = '') {
  for (const name of FS.readdir(`${WORKSPACE}/${folder}`).filter((name) => name !== '.' && name !== '..')) {
    const {mode, ino} = FS.stat(`${WORKSPACE}/${folder}${name}`);
    if (FS.isDir(mode)) inodes(found, `${folder}${name}/`);
    else found.set(folder + name, ino);
  }
  return found;
}

function answer({name, body, usesWorkspace, changes}) {
  for (const [path, bytes] of changes) {
    if (bytes) write(`${WORKSPACE}/${path}`, bytes);
    else if (FS.analyzePath(`${WORKSPACE}/${path}`).exists) FS.unlink(`${WORKSPACE}/${path}`);
  }
  FS.writeFile('/route', name);
  FS.writeFile('/request', new TextEncoder().encode(body));
  const before = usesWorkspace ? inodes() : new Map();
  const status = uirc._uirc_answer();
  const after = usesWorkspace ? inodes() : before;
  const changed = [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => before.get(path) !== after.get(path));
  return {status, answer: reply(), memory: uirc.HEAPU8.length,
    changes: changed.map((path) => [path, after.has(path) ? FS.readFile(`${WORKSPACE}/${path}`) : null])};
}

onmessage = async ({data}) => {
  try {
    postMessage(data.module ? await start(data) : answer(data));
  } catch (error) {
    postMessage({crash: `uirc crashed on this request: ${error.message ?? error}`});
  }
};
