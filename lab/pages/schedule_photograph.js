// Takes a photograph, and shows it beside what the program made of it. The browser decodes the file, so any
// format that it knows will do, and the server gets a PNG that is within its limit.

import {button, el, icon, notice, show} from './dom.js';

const MOST_BYTES = 40 << 20;
const MOST_PIXELS = 1920 * 1080;
const MOST_INTERPRETED_PIXELS = 480 * 360;
const PNG = 'data:image/png;base64,';

function shrunk(bitmap, mostPixels) {
  const scale = Math.min(1, Math.sqrt(mostPixels / (bitmap.width * bitmap.height)));
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.max(1, Math.floor(side * scale)));
  const canvas = el('canvas', {width, height});
  const context = canvas.getContext('2d');
  context.fillStyle = 'white';  // behind whatever is transparent
  context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = 'high';
  context.drawImage(bitmap, 0, 0, width, height);
  return {url: canvas.toDataURL('image/png'), size: [height, width]};
}

async function prepare(file) {
  if (file.size > MOST_BYTES) throw new Error(`${file.name} is larger than ${MOST_BYTES >> 20} MiB.`);
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name} is not an image that this browser can read.`);
  });
  const [whole, small] = [MOST_PIXELS, MOST_INTERPRETED_PIXELS].map((pixels) => shrunk(bitmap, pixels));
  const [height, width] = whole.size;
  const from = width < bitmap.width ? `, shrunk from ${bitmap.width} by ${bitmap.height}` : '';
  bitmap.close();
  return {...whole, smallUrl: small.url, caption: `${file.name}, ${width} by ${height}${from}`};
}

export class PhotographPanel {
  // A file may be dropped anywhere on `dropZone`.
  constructor(dropZone, onChange) {
    this.onChange = onChange;
    this.chooser = el('input', {type: 'file', accept: 'image/*', hidden: true, onchange: () => {
      const [file] = this.chooser.files;
      this.chooser.value = '';
      if (file) this.take(file);
    }});
    this.choose = button('Choose a photograph', () => this.chooser.click());
    this.remove = button('Remove', () => {
      this.use(null);
      this.choose.focus();
    }, {kind: 'quiet', symbol: 'cross', hidden: true});
    this.message = el('div', {role: 'alert'});
    this.result = el('figure', {class: 'photograph-result'});
    this.pictures = el('div', {class: 'photographs'});
    this.element = el('section', {class: 'card'},
      el('div', {class: 'card-head'}, el('h2', {}, 'Photograph'), el('span', {class: 'spacer'}),
        this.remove, this.choose, this.chooser),
      el('div', {class: 'card-body'}, this.message, this.pictures));
    this.showPhotograph();

    const hasFiles = (event) => event.dataTransfer.types.includes('Files');
    dropZone.addEventListener('dragover', (event) => hasFiles(event) && event.preventDefault());
    dropZone.addEventListener('drop', (event) => {
      if (!hasFiles(event)) return;
      event.preventDefault();
      event.stopPropagation();  // or an editor would take it for text
      this.element.scrollIntoView({block: 'nearest'});
      this.take(event.dataTransfer.files[0]);
    }, {capture: true});
  }

  get base64() { return this.photograph?.url.slice(PNG.length); }

  // Of a copy that is small enough for the interpreter.
  get smallBase64() { return this.photograph?.smallUrl.slice(PNG.length); }

  get size() { return this.photograph?.size; }

  async take(file) {
    try {
      this.use(await prepare(file));
    } catch (error) {
      show(this.message, notice('bad', error.message));
    }
  }

  use(photograph) {
    this.photograph = photograph;
    this.remove.hidden = !photograph;
    show(this.message);
    this.showPhotograph();
    this.onChange();
  }

  showPhotograph() {
    const {url, caption} = this.photograph ?? {};
    show(this.pictures, url
      ? [el('figure', {}, el('img', {src: url, alt: 'Your photograph'}), el('figcaption', {}, caption)), this.result]
      : el('p', {class: 'drop-hint'}, 'Drop a photograph here, to see what the program makes of it. ',
        'It does not leave this computer.'));
  }

  showNote(kind, text) { show(this.result, notice(kind, text)); }

  showResult(base64, caption = 'The result') {
    show(this.result, el('img', {src: PNG + base64, alt: 'What the program made of your photograph'}),
      el('figcaption', {}, `${caption} `,
        el('a', {href: PNG + base64, download: 'result.png'}, icon('download'), 'Save')));
  }
}
