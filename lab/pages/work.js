// Keeps a text and a file of the workspace the same. All that a user types is kept by one of these.
//
// Each change goes at once into a draft in the browser, and after a pause to the server. The draft is dropped only
// when the file holds it, so a reload or a lost server loses nothing. A save names the revision that it replaces,
// and if something else has changed the file since, the user chooses between the two. A text that gives way to
// another, by that choice or by `replace`, goes into a file beside this one.

import {ask, checkWorkspace, isUnreachable, onReconnect} from './connection.js';
import {badge, button, dismissible, download, el, icon, notice, oncePerClick, sentence, show} from './dom.js';
import {deliverLeftDrafts, fileOf, inTurn, leftDrafts, nameOf, newDraftKey, onReturn, OtherWorkspace, send, sendAside,
  thisTab} from './drafts.js';
import {withNews} from './news.js';
import {keysFrom, recall, remember} from './storage.js';

const PAUSE_MS = 400;

// The stages of a project show one file in several editors.
const saves = new EventTarget();

// Saves what this tab has open, and gives the drafts of any tab that no file holds even then.
export async function saveAll() {
  saves.dispatchEvent(new Event('all'));
  return inTurn(() => keysFrom('draft:').map((key) => recall(key)).filter(Boolean));
}

export class Work {
  // `place` names the file, as docs/lab.md says under Work, and `route` is what loads it. Its answer is then
  // `file`. `blank` stands in for a file that does not exist.
  static open(place, page, {blank = '', route = 'load'} = {}) {
    return inTurn(async () => {
      const file = withNews(await ask(route, {...place, with_old: true}));
      const left = (await leftDrafts()).findLast(([, {path, aside}]) => path === file.path && !aside);
      page.throwIfAborted();
      const work = new Work(place, file, page, blank);
      if (left) work.takeOver(...left);
      return work;
    });
  }

  constructor(place, file, page, blank) {
    Object.assign(this, {place, file, page, blank, path: file.path, name: nameOf(file.path), listeners: []});
    this.key = newDraftKey();
    this.state = el('span', {class: 'save-state', title: file.path});
    this.problem = el('div', {role: 'alert'});
    this.note = el('div', {role: 'status'});
    this.trouble = el('div', {class: 'save-trouble'}, this.problem, this.note, this.keptVersions(file.old));
    this.adopt(file);

    onReconnect(() => this.synchronize(), page);
    onReturn(() => this.synchronize(), page);
    saves.addEventListener(this.path, ({detail}) => detail !== this && this.synchronize(), {signal: page});
    saves.addEventListener('all', () => this.save(), {signal: page});
    addEventListener('beforeunload', () => this.beforeUnload(), {signal: page});
    addEventListener('keydown', (event) => {
      if (event.key !== 's' || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      this.save();
    }, {signal: page});
    page.addEventListener('abort', () => this.save());
  }

  get text() { return this.draft.text; }

  get isSaved() { return this.text === this.savedText && this.draft.sent === null && !this.conflict; }

  // The listener is called whenever the text changes.
  watch(listener) { this.listeners.push(listener); }

  // From now on the editor shows the text, and changes it. Returns the editor.
  attach(editor) {
    editor.load(this.text);
    editor.forgetHistory();
    editor.watch(() => this.edit(editor.text));
    this.watch(() => editor.load(this.text));
    return this.editor = editor;
  }

  // For a change that the user has made to this very text.
  edit(text) {
    if (text === this.text) return;
    this.draft.text = text;
    this.record();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.save(), PAUSE_MS);
    this.listeners.forEach((listener) => listener());
  }

  // For a text that comes from anywhere else.
  replace(text) {
    if (text !== this.text) this.keepAside(this.text, 'Your earlier text');
    this.edit(text);
  }

  adopt({text, revision, exists = true}) {
    if (!exists) text = this.blank;
    this.draft = {place: this.place, path: this.path, text, revision, sent: null};
    this.savedText = text;
    this.conflict = this.failed = false;
    show(this.problem);
    this.record();
    this.listeners.forEach((listener) => listener());
  }

  takeOver(key, {text, revision, sent}) {
    if (text !== this.savedText) Object.assign(this.draft, {text, revision, sent});
    this.record();
    remember(key, null);
    this.save();
  }

  // Brings the browser's draft, and the word beside the file's name, up to date.
  record() {
    remember(this.key, this.isSaved ? null : {...this.draft, tab: this.page.aborted ? null : thisTab});
    if (this.isSaved && this.isElsewhere) show(this.state, badge('warn', 'Of another workspace'));
    else if (this.isSaved) show(this.state, icon('check'), 'Saved');
    else if (this.failed || this.conflict) show(this.state, badge('warn', 'Not saved'));
    else show(this.state, 'Saving…');
  }

  save() {
    clearTimeout(this.timer);
    return inTurn(async () => {
      if (this.isClosed) return;
      const isLast = this.page.aborted;
      if (!this.isSaved && !this.conflict) await this.write();
      this.record();
      this.isClosed = isLast;  // what remains of the draft is no longer this page's
    });
  }

  async write() {
    try {
      const answer = await send(this.draft, () => this.record());
      this.failed = this.isElsewhere = false;
      show(this.problem);
      if (!answer.saved) return this.offerChoice(answer);
      this.savedText = answer.text;
      saves.dispatchEvent(new CustomEvent(this.path, {detail: this}));
    } catch (error) {
      this.failed = true;
      if (isUnreachable(error)) return;
      show(this.problem, notice('bad', el('strong', {}, `${this.name} is not saved. `), sentence(error.message),
        el('div', {class: 'toolbar'},
          button('Try again', () => this.save()), this.downloadButton('Download my text'))));
    }
  }

  async keepAside(text, what) {
    if (!text.trim() || text === this.blank) return;
    const [key, draft] = [newDraftKey(), {place: this.place, path: this.path, text, aside: true}];
    remember(key, {...draft, tab: thisTab});
    const kept = await inTurn(() => sendAside(draft)).catch(() => null);
    remember(key, kept ? null : draft);
    if (!kept) deliverLeftDrafts();
    show(this.note, dismissible('info', `${what} is kept `,
      kept ? ['as ', el('code', {title: kept}, nameOf(kept)), ' in the workspace. ']
        : 'in this browser until the workspace has it. ',
      el('button', {type: 'button', class: 'problem-place', onclick: oncePerClick(() => {
        show(this.note);
        this.replace(text);
      })}, 'Bring it back')));
  }

  // Those that gave way before this page was opened.
  keptVersions(versions) {
    return versions.length > 0 && el('details', {class: 'kept'},
      el('summary', {}, `Earlier versions of ${this.name}`),
      versions.map(({name, text}) => el('details', {}, el('summary', {}, name), el('pre', {tabindex: 0}, text),
        button('Use this version', oncePerClick(() => this.replace(text))))));
  }

  offerChoice(theirs) {
    this.conflict = true;
    const choose = (keepMine) => {
      const mine = this.text;
      this.keepAside(keepMine ? theirs.text : mine, 'The other version');
      this.adopt(theirs);
      if (keepMine) this.edit(mine);
      this.synchronize();
      this.editor?.focus();
    };
    show(this.problem, notice('warn', el('strong', {}, `${this.name} was changed elsewhere. `),
      'Your text here is not saved, and the file has not been touched. The one that you do not choose is kept too.',
      el('details', {}, el('summary', {}, 'What the file holds now'), el('pre', {}, theirs.text)),
      el('div', {class: 'toolbar'}, button('Keep my text', () => choose(true)),
        button('Use the file\'s', () => choose(false)), this.downloadButton('Download my text'))));
  }

  // Saves, or if there is nothing to save, picks up what another program has written.
  synchronize() {
    if (!this.isSaved) return this.save();
    return inTurn(async () => {
      try {
        const file = await fileOf(this.draft);
        this.isElsewhere = false;
        if (this.isSaved && file.revision !== this.draft.revision) this.adopt(file);
      } catch (error) {
        if (!(error instanceof OtherWorkspace)) return;
        if (!this.isElsewhere) checkWorkspace().catch(() => {});
        this.isElsewhere = true;
      }
      if (!this.isClosed) this.record();
    });
  }

  beforeUnload() {
    if (this.isSaved || this.conflict) return;
    const {text, revision} = this.draft;
    this.draft.sent ??= text;
    this.record();
    ask('save', {...this.place, text, revision}, {keepalive: true}).catch(() => {});
  }

  // A button that puts `text` back, and is there only while the text differs. It hands the focus to `next`.
  restoreButton(label, text, next) {
    const control = button(label, () => {
      this.replace(text);
      next.focus();
    }, {kind: 'quiet', symbol: 'reset', title: 'Put back what was here at first, and keep yours beside it.'});
    const update = () => { control.hidden = this.text === text; };
    this.watch(update);
    update();
    return control;
  }

  downloadButton(label, options) {
    return button(label, () => download(this.name, this.text), {symbol: 'download', ...options});
  }
}
