// A CodeMirror editor that shows the verifier's findings: its diagnostics, and the facts beside each line.
// Lines count from 1 here, as they do in the server's answers. Tab is left to the browser, to move the focus.

import {modeOf} from './colouring.js';
import {el, icon} from './dom.js';

export class Editor {
  // It is as tall as its text, unless it `scrolls`. `onChange` is called for the user's edits, and `onRun` for
  // Ctrl-Enter.
  constructor({text = '', language, label, readOnly = false, scrolls = false, onChange, onRun}) {
    this.element = el('div', {class: scrolls ? 'editor scrolls' : 'editor'});
    this.layers = new Map();
    this.facts = new Map();  // by line handle
    const run = () => { onRun?.(); };
    this.view = CodeMirror(this.element, {
      value: text,
      mode: modeOf(language),
      theme: 'lab',
      readOnly,
      screenReaderLabel: label,
      lineNumbers: true,
      lineWrapping: !readOnly,
      matchBrackets: !readOnly,
      undoDepth: readOnly ? 0 : 1000,
      viewportMargin: scrolls ? 10 : Infinity,
      gutters: ['marks', 'CodeMirror-linenumbers'],
      extraKeys: {Tab: false, 'Shift-Tab': false, 'Ctrl-Enter': run, 'Cmd-Enter': run,
        'Ctrl-/': 'toggleComment', 'Cmd-/': 'toggleComment'},
    });
    if (scrolls) {
      // A stop for Tab, at which the arrow keys scroll the text and leave the cursor where it is.
      Object.assign(this.view.getScrollerElement(), {tabIndex: 0, role: 'group', ariaLabel: `Scroll: ${label}`});
    }
    this.view.on('change', (view, {origin}) => origin !== 'setValue' && onChange?.());
    new ResizeObserver(() => this.fit()).observe(this.element);
  }

  // A panel that grows takes its room from the editor, which keeps the line being typed in sight.
  fit() {
    const heightBefore = this.height;
    this.view.refresh();
    const {top, clientHeight} = this.view.getScrollInfo();
    this.height = clientHeight;
    if (!this.hasFocus) return;
    const {bottom} = this.view.cursorCoords(null, 'local');
    const wasInSight = bottom <= top + heightBefore + 1;
    if (wasInSight && bottom > top + clientHeight) this.view.scrollTo(null, bottom - clientHeight);
  }

  // The listener is called for every change, also one made by `load`.
  watch(listener) { this.view.on('changes', listener); }

  onCursor(listener) {
    for (const event of ['cursorActivity', 'focus']) this.view.on(event, listener);
  }

  // The listener gets the line under the pointer, or else that of the cursor, or null.
  onPoint(listener) {
    const atCursor = () => listener(this.hasFocus ? this.cursorLine : null);
    this.onCursor(() => this.hasFocus && atCursor());
    this.element.addEventListener('mouseleave', atCursor);
    this.element.addEventListener('mousemove', (event) =>
      listener(this.view.lineAtHeight(event.clientY, 'window') + 1));
  }

  get text() { return this.view.getValue(); }

  get hasFocus() { return this.view.hasFocus(); }

  get cursorLine() { return this.view.getCursor().line + 1; }

  // Replaces the text. Undo brings the old text back.
  load(text, language) {
    if (language) this.view.setOption('mode', modeOf(language));
    if (text === this.text) return;
    const {top} = this.view.getScrollInfo();
    this.view.setValue(text);
    this.view.scrollTo(null, top);
  }

  forgetHistory() { this.view.clearHistory(); }

  focus() { this.view.focus(); }

  goTo(line, offset) {
    this.view.focus();
    this.view.setCursor(line - 1, offset);
  }

  // Puts the line near the top, with a few before it.
  scrollToLine(line) {
    this.view.scrollTo(null, this.view.heightAtLine(Math.max(line - 4, 0), 'local'));
  }

  // Replaces one layer of decorations. `draw` decorates for one item, and returns a function that undoes that.
  decorate(layer, items, draw) {
    this.view.operation(() => {
      this.layers.get(layer)?.forEach((undo) => undo());
      this.layers.set(layer, items.filter(({line}) => line >= 1 && line <= this.view.lineCount()).map(draw));
    });
  }

  // One without an extent is underlined from its column to the end of its line.
  showDiagnostics(diagnostics) {
    const errorsLast = [...diagnostics].sort((a, b) => (a.severity === 'error') - (b.severity === 'error'));
    this.decorate('diagnostics', errorsLast, ({severity, message: title, line, column, from = column - 1, to}) => {
      const kind = severity === 'error' ? 'bad' : 'warn';
      const mark = this.view.markText({line: line - 1, ch: from}, {line: line - 1, ch: to},
        {className: `underlined ${kind}`, attributes: {title}});
      const handle = this.view.setGutterMarker(line - 1, 'marks', el('span', {class: kind, title}, icon(kind)));
      return () => {
        mark.clear();
        this.view.setGutterMarker(handle, 'marks', null);
      };
    });
  }

  // Shows each line's interval, or its type if it has none, and the loop that it runs in. Each widget that comes or
  // goes has the page laid out, so one that still holds stays with its line.
  showFacts(lines) {
    const wanted = new Map(lines.filter(({line}) => line >= 1 && line <= this.view.lineCount())
      .map(({line, ...fact}) => [this.view.getLineHandle(line - 1), fact]));
    this.view.operation(() => {
      for (const [handle, {text, widget}] of this.facts) {
        if (text === JSON.stringify(wanted.get(handle)) && handle.widgets?.includes(widget)) continue;
        widget.clear();
        this.view.removeLineClass(handle, 'text', 'with-interval');
        this.facts.delete(handle);
      }
      for (const [handle, fact] of wanted) {
        if (this.facts.has(handle)) continue;
        this.facts.set(handle, {text: JSON.stringify(fact), widget: this.addFact(handle, fact)});
      }
    });
  }

  addFact(handle, {type, interval, whole, runs}) {
    const isTelling = interval && !whole;
    const node = el('div', {class: 'fact', title: [type, interval, runs].filter(Boolean).join(' · ')},
      el('span', {class: isTelling ? 'fact-value interval' : 'fact-value'}, whole ? `any ${type}` : interval || type),
      el('span', {class: 'fact-loop'}, runs));
    if (isTelling) this.view.addLineClass(handle, 'text', 'with-interval');
    return this.view.addLineWidget(handle, el('div', {}, node), {above: true, handleMouseEvents: true});
  }

  // Lights lines. With `reveal`, it scrolls to the first unless one is in sight, and leaves the page still.
  light(lines, reveal = false) {
    this.decorate('lit', lines.map((line) => ({line})), ({line}) => {
      const handle = this.view.addLineClass(line - 1, 'wrap', 'lit');
      return () => this.view.removeLineClass(handle, 'wrap', 'lit');
    });
    if (!reveal || lines.length === 0) return;
    const {top, clientHeight} = this.view.getScrollInfo();
    const heights = lines.map((line) => this.view.heightAtLine(line - 1, 'local'));
    const inSight = (height) => height >= top && height + this.view.defaultTextHeight() <= top + clientHeight;
    if (!heights.some(inSight)) this.view.scrollTo(null, heights[0] - clientHeight / 3);
  }
}
