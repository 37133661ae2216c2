// Colours the tokens of programs and schedules. The lists of words come from the server's tables.

import {el} from './dom.js';

const styleOfWord = {uir: new Map(), sched: new Map()};

// Takes the answer of the route `words`.
export function learnWords(words) {
  const learn = (language, style, list) => list.forEach((word) => styleOfWord[language].set(word, style));
  learn('uir', 'type', [...words.choices, ...words.dtypes]);
  learn('uir', 'keyword', words.ops);
  learn('sched', 'keyword', words.directives);
}

function token(stream, words) {
  if (stream.match(/^#.*/)) return 'comment';
  if (stream.match(/^%[\w.]+/)) return 'variable-2';
  if (stream.match(/^-?\d[\w.]*/)) return 'number';
  if (stream.match(/^\w+=/)) return 'attribute';
  if (stream.match(/^[\w-]+/)) return words.get(stream.current()) ?? null;
  stream.next();
  return null;
}

for (const language of ['uir', 'sched', 'answer']) {
  const words = styleOfWord[language] ?? new Map();
  CodeMirror.defineMode(language, () => ({token: (stream) => token(stream, words), lineComment: '#'}));
}

const modes = {uir: 'uir', sched: 'sched', schedule: 'sched', answer: 'answer', c: 'text/x-csrc',
  cpp: 'text/x-c++src', cuda: 'text/x-c++src', python: 'text/x-python'};

export const modeOf = (language) => modes[language] ?? 'text/plain';

// The text as coloured spans, for code that is only read.
export function coloured(text, language) {
  const pieces = [];
  CodeMirror.runMode(text, modeOf(language), (piece, style) =>
    pieces.push(style ? el('span', {class: style.replace(/^| /g, '$&cm-')}, piece) : piece));
  return pieces;
}
