// A CodeMirror editor that shows the verifier's findings: its diagnostics, and the facts beside each line.
// Lines count from 1 here, as they do in the server's answers. Tab is left to the browser, to move the focus.

import {modeOf} from './colouring.js';
import {el, icon} from './dom.js';

export class Editor {
  // `onRun` is called for Ctrl-Enter. `onPoint` gets the line under the pointer or else the cursor, or null.
  constructor({text = '', language, label, readOnly = false, onChange, onRun, onPoint}) {
    this.element = el('div', {class: 'editor'});
    this.layers = new Map();
    const run = () => onRun?.();
    this.view = CodeMirror(this.element, {
      value: text,
      mode: modeOf(language),
      theme: 'lab',
      readOnly,
      screenReaderLabel: label,
      lineNumbers: true,
      lineWrapping: true,
      matchBrackets: !readOnly,
      gutters: ['marks', 'CodeMirror-linenumbers'],
      extraKeys: {Tab: false, 'Shift-Tab': false, 'Ctrl-Enter': run, 'Cmd-Enter': run,
        'Ctrl-/': 'toggleComment', 'Cmd-/': 'toggleComment'},
    });
    this.view.on('change', (view, change) => change.origin !== 'load' && onChange?.());
    new ResizeObserver(() => this.view.refresh()).observe(this.element);
    if (onPoint) this.followPointer(onPoint);
  }

  followPointer(onPoint) {
    const atCursor = () => onPoint(this.view.hasFocus() ? this.cursorLine : null);
    for (const event of ['cursorActivity', 'focus']) this.view.on(event, atCursor);
    this.element.addEventListener('mouseleave', atCursor);
    this.element.addEventListener('mousemove', (event) =>
      onPoint(this.view.lineAtHeight(event.clientY, 'window') + 1));
  }

  get text() { return this.view.getValue(); }

  get cursorLine() { return this.view.getCursor().line + 1; }

  // Replaces the text without calling `onChange`. Undo brings the old text back.
  load(text, language) {
    if (language) this.view.setOption('mode', modeOf(language));
    if (text === this.text) return;
    this.view.replaceRange(text, {line: 0, ch: 0}, {line: this.view.lineCount(), ch: 0}, 'load');
    this.view.setCursor(0, 0, {scroll: false});
    if (this.view.getOption('readOnly')) this.view.clearHistory();
  }

  goTo(line, column = 1) {
    this.view.focus();
    this.view.setCursor(this.position(line, column));
  }

  // The server counts columns in characters, and CodeMirror in UTF-16 units.
  position(line, column) {
    const before = Array.from(this.view.getLine(line - 1) ?? '').slice(0, column - 1);
    return this.view.clipPos({line: line - 1, ch: before.join('').length});
  }

  // Replaces one layer of decorations. `draw` decorates for one item, and returns a function that undoes that.
  decorate(layer, items, draw) {
    this.view.operation(() => {
      this.layers.get(layer)?.forEach((undo) => undo());
      this.layers.set(layer, items.filter(({line}) => line >= 1 && line <= this.view.lineCount()).map(draw));
    });
  }

  showDiagnostics(diagnostics) {
    const errorsLast = [...diagnostics].sort((a, b) => (a.severity === 'error') - (b.severity === 'error'));
    this.decorate('diagnostics', errorsLast, ({severity, message, line, column, length}) => {
      const kind = severity === 'error' ? 'bad' : 'warn';
      const mark = this.view.markText(this.position(line, column), this.position(line, column + (length || 1)),
        {className: `underlined ${kind}`, attributes: {title: message}});
      const handle = this.view.setGutterMarker(line - 1, 'marks', el('span', {class: kind, title: message}, icon(kind)));
      return () => {
        mark.clear();
        this.view.setGutterMarker(handle, 'marks', null);
      };
    });
  }

  // Each fact is {line, value, loop, title}: two short texts for the margin, and the whole story.
  showFacts(facts) {
    this.decorate('facts', facts, ({line, value, loop, title}) => {
      const node = el('div', {class: 'fact', title},
        el('span', {class: 'fact-value'}, value), el('span', {class: 'fact-loop'}, loop));
      const widget = this.view.addLineWidget(line - 1, el('div', {}, node), {above: true, handleMouseEvents: true});
      return () => widget.clear();
    });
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
