// A program with its inputs and its schedule, as text that fits in an address: VERSION.LENGTH.PACKED.
//
// PACKED is JSON, compressed in zlib's format and written in base64url, and LENGTH counts its characters. So a link
// that was cut short is known as such, and whatever follows a whole one is ignored.

import {isObject} from './fields.js';

const VERSION = 1;
const MOST_BYTES = 256 * 1024;
const PIECE_BYTES = 1024;  // inflates to a megabyte at most

const isText = (value) => typeof value === 'string';
const text = {wanted: 'text', fits: isText};
const texts = {wanted: 'a text for each name', fits: (value) => isObject(value) && Object.values(value).every(isText)};
const oneOf = (...words) => ({wanted: `one of ${words.join(', ')}`, fits: (value) => words.includes(value)});

// One with a `usual` value may be left out.
const fields = {
  source: text,
  sizes: {...texts, usual: {}},
  inputs: {...texts, usual: {}},
  schedule: {...oneOf('none', 'automatic', 'own'), usual: 'none'},
  directives: {...text, usual: ''},
  target: {...oneOf('uir', 'c', 'cuda'), usual: 'c'},
};

const tooLarge = () => new Error(`a link holds at most ${MOST_BYTES / 1024} KiB of program, inputs and schedule, ` +
  'and this is more. Send the files instead.');
const damaged = (cause) => new Error(`this link is damaged: ${cause}. Ask for it again.`);
const cutShort = (cause) => new Error(`this link was cut short: ${cause}. Mail and chat programs may cut or wrap ` +
  'long links, so copy all of it into the address bar.');

function toBase64url(bytes) {
  const binary = Array.from(bytes, (byte) => String.fromCharCode(byte)).join('');
  return btoa(binary).replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
}

const fromBase64url = (packed) =>
  Uint8Array.from(atob(packed.replaceAll('-', '+').replaceAll('_', '/')), (character) => character.charCodeAt(0));

// Gives null as soon as the result is too large. A browser inflates all that it is handed, so it gets small pieces.
async function inflate(packed) {
  const bytes = fromBase64url(packed);
  const reader = new ReadableStream({start(input) {
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) input.enqueue(bytes.subarray(at, at + PIECE_BYTES));
    input.close();
  }}).pipeThrough(new DecompressionStream('deflate')).getReader();
  const pieces = [];
  let size = 0;
  while (size <= MOST_BYTES) {
    const {done, value} = await reader.read();
    if (done) return new Blob(pieces).text();
    pieces.push(value);
    size += value.length;
  }
  return null;
}

// Takes PACKED out of a link that mail may have percent-encoded, wrapped, quoted or put in a sentence.
function packedIn(data) {
  const plain = data.replace(/%(?:25)*([0-9a-f]{2})/gi, (escape, code) => String.fromCharCode(parseInt(code, 16)))
    .replace(/[^\w.-]/g, '');
  if (/^\d*\.?\d*$/.test(plain)) throw cutShort('it ends before the program starts');
  const version = Number(plain.match(/^(\d{1,9})\./)?.[1]);
  if (version > VERSION) {
    throw new Error(`this link is of version ${version}, and this lab reads ${VERSION}. It needs a newer uirc.`);
  }
  const [, length, rest] = plain.match(/^\d+\.(\d{1,9})\.([\w-]*)/) ?? [];
  if (version !== VERSION || !length) throw damaged('it does not start with a version and a length');
  if (rest.length < length) throw cutShort(`it has ${rest.length} of its ${length} characters`);
  return rest.slice(0, length);
}

function contentsOf(json) {
  let given;
  try {
    // Texts are made what an editor would make of them, or they would count as edited.
    given = JSON.parse(json, (name, value) => isText(value) ? value.toWellFormed().replace(/\r\n?/g, '\n') : value);
  } catch {
    throw damaged('it does not hold JSON');
  }
  return Object.fromEntries(Object.entries(fields).map(([name, {wanted, fits, usual}]) => {
    const value = given?.[name] ?? usual;
    if (!fits(value)) throw damaged(`its "${name}" must be ${wanted}`);
    return [name, value];
  }));
}

// FNV-1a, of 64 bits. Pages that come over plain HTTP have no crypto.subtle.
const digest = (string) => new TextEncoder().encode(string)
  .reduce((hash, byte) => BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n), 0xcbf29ce484222325n).toString(16);

// Gives all the fields, and an `id` that depends only on them. Throws the reason if the link cannot be read.
export async function readLink(data) {
  const json = await inflate(packedIn(data)).catch(() => {
    throw damaged('some of its characters were changed or lost');
  });
  if (json === null) throw tooLarge();
  const contents = contentsOf(json);
  return {...contents, id: digest(JSON.stringify(contents))};
}

// The whole address. It leaves out the query, which may hold the server's token.
export async function makeLink(contents) {
  const json = new Blob([JSON.stringify(contents)]);
  if (json.size > MOST_BYTES) throw tooLarge();
  const compressed = await new Response(json.stream().pipeThrough(new CompressionStream('deflate'))).arrayBuffer();
  const packed = toBase64url(new Uint8Array(compressed));
  const guard = /[-_]$/.test(packed) ? 'A' : '';  // chat programs take a last - or _ for punctuation
  return `${location.href.split(/[?#]/)[0]}#/link/${VERSION}.${packed.length}.${packed}${guard}`;
}
