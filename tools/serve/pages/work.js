// Keeps an editor and a file of the workspace the same.
//
// Each change goes at once into a draft in the browser, and after a pause to the server. The draft is dropped only
// when the file holds it, so a reload or a lost server loses nothing. A save names the revision that it replaces,
// and if something else has changed the file since, the user chooses between the two.

import {ask, isUnreachable, onReconnect} from './connection.js';
import {badge, button, download, el, icon, notice, sentence, show} from './dom.js';
import {recall, remember} from './storage.js';

const PAUSE_MS = 400;

// Requests about files go one at a time, so that none overtakes a save.
let queue = Promise.resolve();
function inTurn(job) {
  const result = queue.then(job);
  queue = result.catch(() => {});
  return result;
}

// `place` is {exercise}, {lesson, file}, or {} for the playground.
export const loadFile = (place, route = 'load') => queue.then(() => ask(route, place));

// An editor ends every line with \n alone.
const asEdited = (text) => text.replace(/\r\n?/g, '\n');

export class Work {
  // `file` is what loadFile gave, and `blank` is shown in place of an empty file.
  constructor({place, file, editor, page, blank = ''}) {
    Object.assign(this, {place, editor, page, blank, path: file.path, name: file.path.split('/').pop()});
    this.state = el('span', {class: 'save-state', title: file.path});
    this.trouble = el('div', {class: 'save-trouble', role: 'alert'});
    this.adopt(file);
    this.restoreDraft();
    editor.forgetHistory();
    editor.watch(() => this.changed());
    if (file.news?.length) this.tell('info', file.news.map((line) => el('div', {}, line)));

    onReconnect(() => this.synchronize(), page);
    addEventListener('focus', () => this.synchronize(), {signal: page});
    addEventListener('beforeunload', (event) => this.beforeUnload(event), {signal: page});
    editor.element.addEventListener('keydown', (event) => {
      if (event.key !== 's' || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      this.save();
    });
    page.addEventListener('abort', () => this.save());
  }

  get isSaved() { return this.editor.text === this.savedText; }

  adopt({text, revision}) {
    this.revision = revision;
    this.savedText = asEdited(text) || this.blank;
    this.blank = '';
    this.sent = null;
    this.conflict = false;
    this.editor.load(this.savedText);
    this.showState();
  }

  restoreDraft() {
    const draft = recall(`draft:${this.path}`);
    if (!draft) return;
    if (draft.text !== this.savedText) {
      Object.assign(this, {revision: draft.revision, sent: draft.sent});
      this.editor.load(draft.text);
    }
    this.changed();
  }

  keepDraft() {
    const key = `draft:${this.path}`;
    const {revision, sent} = this;
    // Another tab may have left a draft of its own under this key.
    if (this.isSaved && [this.drafted, this.savedText].includes(recall(key)?.text)) remember(key, null);
    this.drafted = this.editor.text;
    this.hasDraft = !this.isSaved && remember(key, {text: this.drafted, revision, sent});
  }

  changed() {
    if (!this.conflict && !this.failed) show(this.trouble);
    this.keepDraft();
    this.showState();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.save(), PAUSE_MS);
  }

  save() {
    clearTimeout(this.timer);
    return inTurn(async () => {
      if (this.isSaved || this.conflict) return;
      try {
        await this.send(this.editor.text);
        if (this.failed && !this.conflict) show(this.trouble);
        this.failed = false;
      } catch (error) {
        this.failed = true;
        if (!isUnreachable(error)) {
          this.tell('bad', el('strong', {}, 'Not saved. '), sentence(error.message), el('div', {class: 'toolbar'},
            button('Try again', () => this.save()), this.downloadButton('Download my text')));
        }
      }
      this.keepDraft();
      this.showState();
    });
  }

  async send(text) {
    const unanswered = this.sent;  // a save whose answer was lost may have reached the file
    this.sent = text;
    this.keepDraft();
    const request = () => ask('save', {...this.place, text, revision: this.revision});
    let answer = await request();
    if (!answer.saved && [text, unanswered].includes(answer.text)) {
      this.revision = answer.revision;
      answer = await request();
    }
    this.sent = null;
    if (answer.saved) Object.assign(this, {revision: answer.revision, savedText: text});
    else this.offerChoice(answer);
  }

  offerChoice(theirs) {
    this.conflict = true;
    this.savedText = asEdited(theirs.text);
    const choose = (keepMine) => {
      const mine = this.editor.text;
      this.adopt(theirs);
      if (keepMine) this.editor.load(mine);
      this.changed();
      this.tell('info', 'Undo in the editor brings back the other version.');
      this.editor.focus();
    };
    this.tell('warn', el('strong', {}, `${this.name} was changed elsewhere. `),
      'Your text here is not saved, and the file has not been touched.',
      el('details', {}, el('summary', {}, 'What the file holds now'), el('pre', {}, theirs.text)),
      el('div', {class: 'toolbar'}, button('Keep my text', () => choose(true)),
        button('Use the file\'s', () => choose(false)), this.downloadButton('Download my text')));
  }

  // Saves, or if there is nothing to save, picks up what another program has written.
  async synchronize() {
    if (!this.isSaved) return this.save();
    const file = await inTurn(() => ask('load', this.place)).catch(() => null);
    if (file && this.isSaved && file.revision !== this.revision) this.adopt(file);
  }

  // Puts an exercise's starter back. The server keeps the old text in a file beside it.
  async reset() {
    await this.save();
    if (!this.isSaved) throw new Error('your text is not saved yet, so it has not been reset');
    const file = await inTurn(() => ask('reset', this.place));
    this.adopt(file);
    return file.kept;
  }

  beforeUnload(event) {
    if (this.isSaved) return;
    this.sent ??= this.editor.text;
    this.keepDraft();
    if (!this.hasDraft) event.preventDefault();
    if (this.conflict) return;
    ask('save', {...this.place, text: this.editor.text, revision: this.revision}, {keepalive: true}).catch(() => {});
  }

  downloadButton(label, options) {
    return button(label, () => download(this.name, this.editor.text), {symbol: 'download', ...options});
  }

  tell(kind, ...message) {
    show(this.trouble, notice(kind, message));
  }

  showState() {
    if (this.isSaved) show(this.state, icon('check'), 'Saved');
    else if (this.failed || this.conflict) show(this.state, badge('warn', 'Not saved'));
    else show(this.state, 'Saving…');
  }
}
