// Work as zips: the whole workspace, out and in, and answers to hand in.

import {ask} from './connection.js';
import {counted, download} from './dom.js';
import {inTurn, nameOf} from './drafts.js';
import {unzipSync, zipSync} from './fflate.js';
import {snapshot} from './store.js';
import {saveAll} from './work.js';

const MOST_BYTES = 16 << 20;
const MOST_FILES = 10000;
const MARK = 'progress.json';

// Folders, and what systems and editors leave in them.
const LEFT_OUT = /\/$|(^|\/)(__MACOSX|__pycache__|\.[^./][^/]*|Thumbs\.db|desktop\.ini)(\/|$)/;

const encoded = (text) => new TextEncoder().encode(text);

const downloadZip = (name, files) => download(name, zipSync(Object.fromEntries(files)), 'application/zip');

// It needs no compiler. It has even what the browser refused to store, and texts that wait for a choice.
export async function exportWorkspace() {
  const drafts = await saveAll();
  const files = [...await snapshot()].map(([path, bytes]) => [`uir-course/${path}`, bytes]);
  const unsaved = drafts.map(({path, text}, k) =>
    [path.slice(1).replace(/\.\w+$/, `.draft-${k + 1}$&`), encoded(text)]);
  downloadZip('uir-course.zip', [...files, ...unsaved]);
}

// Of one lesson, or of all. Gives a sentence about them.
export async function exportAnswers(lesson) {
  const drafts = await saveAll();
  const {files} = await ask('answers', {lesson: lesson?.id});
  const isAnswer = ({exercise, beside}) =>
    exercise && !beside && (lesson?.exercises.some(({id}) => id === exercise) ?? true);
  const torn = drafts.find(({place, text, aside}) => isAnswer(place) && !aside && !Object.values(files).includes(text));
  if (torn) throw new Error(`there are two versions of ${nameOf(torn.path)}; choose one on its page first`);
  const names = Object.keys(files);
  if (names.length === 0) throw new Error('there is nothing to hand in yet: you have changed no exercise\'s text');
  downloadZip(`${lesson?.id ?? 'answers'}.zip`, names.map((name) => [name, encoded(files[name])]));
  return `The zip has ${names.length > 6 ? counted(names.length, 'file') : names.join(', ')}.`;
}

// As [path, bytes].
async function unzipped(file) {
  const tooLarge = new RangeError(`${file.name} holds more than ${MOST_BYTES >> 20} MiB or ${MOST_FILES} files`);
  if (file.size > MOST_BYTES) throw tooLarge;
  let [bytes, count] = [0, 0];
  function filter({name, size, originalSize, compression}) {
    if (compression === 0 && size !== originalSize) throw new Error('encrypted');  // which fflate does not notice
    if (LEFT_OUT.test(name.replaceAll('\\', '/'))) return false;
    if ((bytes += originalSize) > MOST_BYTES || ++count > MOST_FILES) throw tooLarge;
    return true;
  }
  try {
    return Object.entries(unzipSync(new Uint8Array(await file.arrayBuffer()), {filter}))
      .map(([name, contents]) => [name.replaceAll('\\', '/'), contents]);
  } catch (error) {
    throw error === tooLarge ? error : new Error(`${file.name} is not a zip, or is damaged or has a password`);
  }
}

const base64 = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));

// Gives a line about each file that has given way.
export async function importWorkspace(file) {
  const entries = await unzipped(file);
  const marks = entries.map(([path]) => path).filter((path) => `/${path}`.endsWith(`/${MARK}`));
  const tops = marks.map((path) => path.slice(0, -MARK.length)).sort((a, b) => a.length - b.length);
  if (tops.length === 0) throw new Error(`${file.name} has no ${MARK}, so it is not a workspace`);
  const [top] = tops;
  const other = tops.find((folder) => !folder.startsWith(top));
  if (other) throw new Error(`${file.name} has several workspaces, such as ${top} and ${other}; zip one at a time`);
  const files = Object.fromEntries(entries.filter(([path]) => path.startsWith(top))
    .map(([path, bytes]) => [path.slice(top.length), base64(bytes)]));
  return (await inTurn(() => ask('import', {files}))).news;
}
