// Builds elements. A string always becomes a text node, so a user's text can never turn into markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name.slice('on'.length), value);
    else if (name === 'style') Object.entries(value).forEach((pair) => element.style.setProperty(...pair));
    else if (value === true) element.setAttribute(name, '');
    else if (isPresent(value)) element.setAttribute(name, value);
  }
  return show(element, children);
}

const isPresent = (value) => value !== null && value !== undefined && value !== false;

// Replaces an element's children. Arrays are flattened, and null, undefined and false are left out.
export function show(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return element;
}

export const reveal = (element) => element.scrollIntoView({block: 'nearest'});

// Like `show`, for an answer that was waited for. It is brought into sight, unless the user has scrolled away.
export function showAwaited(element, ...children) {
  const {top, bottom} = element.getBoundingClientRect();
  show(element, children);
  if (bottom > 0 && top < innerHeight) reveal(element);
}

// As in el('p', {class: 'muted', onclick: handler, style: {width: '3em'}}, 'text', child).
export const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

const ring = 'M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5z';
const iconPaths = {
  check: 'M3 8.5l3.2 3.2L13 4.8',
  cross: 'M4 4l8 8M12 4l-8 8',
  ring,
  begun: `${ring}M8 4.5v7a3.5 3.5 0 0 0 0-7zM9.5 6v4`,
  good: `${ring}M5.2 8.2l2 2l3.6-4`,
  bad: `${ring}M5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4`,
  warn: 'M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.01',
  info: `${ring}M8 7.5v3.5M8 5v.01`,
  play: 'M4.5 2.8v10.4L13 8z',
  pause: 'M5 3v10M11 3v10',
  step: 'M3.5 3v10L10 8zM12.5 3v10',
  back: 'M12.5 3v10L6 8zM3.5 3v10',
  left: 'M13 8H3M7 4L3 8l4 4',
  right: 'M3 8h10M9 4l4 4l-4 4',
  reset: 'M2.5 2.5v3.5H6M2.8 6a5.5 5.5 0 1 1-.1 3.6',
  hint: 'M6 11c0-1.5-2-2.2-2-5a4 4 0 0 1 8 0c0 2.8-2 3.5-2 5zM6.5 14h3',
  code: 'M5 4.5L1.5 8L5 11.5M11 4.5L14.5 8L11 11.5M9.2 3L6.8 13',
  book: 'M8 4C6.5 2.8 4.5 2.5 2 2.5v10c2.5 0 4.5.3 6 1.5c1.5-1.2 3.5-1.5 6-1.5v-10c-2.5 0-4.5.3-6 1.5v10',
  grid: 'M2 2h5v5H2zM9 2h5v5H9zM2 9h5v5H2zM9 9h5v5H9z',
  download: 'M8 2v8M4.5 7L8 10.5L11.5 7M2.5 13.5h11',
  link: 'M6.8 9.2a3 3 0 0 0 4.2 0l2.3-2.3a3 3 0 0 0-4.2-4.2l-.8.8' +
    'M9.2 6.8a3 3 0 0 0-4.2 0L2.7 9.1a3 3 0 0 0 4.2 4.2l.8-.8',
  moon: 'M13.5 9.5A6 6 0 0 1 6.5 2.5a6 6 0 1 0 7 7z',
};

export const icon = (name) =>
  svg('svg', {class: 'icon', viewBox: '0 0 16 16', 'aria-hidden': 'true'}, svg('path', {d: iconPaths[name]}));

// `kind` is 'primary', 'quiet' or nothing, and `symbol` names an icon.
export const button = (label, onclick, {kind = '', symbol, ...attributes} = {}) =>
  el('button', {type: 'button', class: `button ${kind}`, onclick, ...attributes}, symbol && icon(symbol), label);

// Wraps a click's handler that must not act twice: on a double click, or while it is still at work.
export function oncePerClick(handler) {
  let isBusy = false;
  return async ({detail: clicks}) => {
    if (isBusy || clicks > 1) return;
    isBusy = true;
    try {
      await handler();
    } finally {
      isBusy = false;
    }
  };
}

// A message whose icon, and not just its colour, tells its `kind`: 'info', 'good', 'warn' or 'bad'.
export const notice = (kind, ...children) =>
  el('div', {class: `notice ${kind}`}, icon(kind), el('div', {}, children));

// A notice with a button that takes it away.
export function dismissible(kind, ...children) {
  const element = notice(kind, children);
  element.append(button('', () => element.remove(), {kind: 'quiet dismiss', symbol: 'cross', 'aria-label': 'Dismiss'}));
  return element;
}

export const badge = (kind, text) => el('span', {class: `badge ${kind}`}, kind && icon(kind), text);

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

// uirc's messages start in lower case, and may start with a name, which has to stay as it is.
export const sentence = (message) =>
  message.replace(/^(the|this|there|it|its|an?|your|cannot) /, (word) => word[0].toUpperCase() + word.slice(1));

export function download(name, contents, type = 'text/plain') {
  const href = URL.createObjectURL(new Blob([contents], {type}));
  el('a', {href, download: name}).click();
  URL.revokeObjectURL(href);
}

// A row of tabs that the arrow keys move through. `labels` maps each key to its text.
export function tabs(name, labels, onSelect) {
  const keys = Object.keys(labels);
  const buttons = keys.map((key) =>
    el('button', {type: 'button', role: 'tab', onclick: () => select(key)}, labels[key]));
  const element = el('div', {class: 'tabs', role: 'tablist', 'aria-label': name, onkeydown}, buttons);

  function select(key) {
    buttons.forEach((tab, index) => {
      tab.setAttribute('aria-selected', keys[index] === key);
      tab.tabIndex = keys[index] === key ? 0 : -1;
    });
    onSelect(key);
  }

  function onkeydown(event) {
    const at = buttons.indexOf(event.target);
    const to = {ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1}[event.key];
    if (to === undefined) return;
    event.preventDefault();
    const index = (to + keys.length) % keys.length;
    buttons[index].focus();
    select(keys[index]);
  }

  return {element, select};
}

// Links a style sheet, once.
export function useStyles(href) {
  if (!document.querySelector(`link[href="${href}"]`)) document.head.append(el('link', {rel: 'stylesheet', href}));
}
