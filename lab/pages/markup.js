// Turns the course's own text into elements. Nothing that a user has typed comes through here.

import {coloured} from './colouring.js';
import {el, show} from './dom.js';

// `html` is what the server made of Markdown, in which it has escaped any raw HTML.
export function prose(html) {
  const {body} = new DOMParser().parseFromString(html, 'text/html');
  body.querySelector('h1')?.remove();  // the page shows the title itself
  for (const code of body.querySelectorAll('pre > code')) {
    show(code, coloured(code.textContent, code.className.replace('language-', '')));
  }
  for (const wide of body.querySelectorAll('pre, table')) wide.tabIndex = 0;  // so that keys can scroll it
  return el('div', {class: 'prose'}, [...body.childNodes]);
}

// Text in which backquotes enclose code.
export const withCode = (text) => text.split('`').map((piece, index) => index % 2 ? el('code', {}, piece) : piece);

const transcriptLine = (line) => line.startsWith('$ ') ? el('span', {class: 'command'}, line.slice(2)) : line;

export function listing({language, text}) {
  if (language !== 'console') return el('pre', {class: 'listing', tabindex: 0}, coloured(text, language));
  return el('pre', {class: 'listing transcript', tabindex: 0}, text.split(/^/m).map(transcriptLine));
}
