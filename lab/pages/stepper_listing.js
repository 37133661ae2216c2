// The program, with the current line marked and each line's latest value beside it.

import {coloured} from './colouring.js';
import {el} from './dom.js';
import {setText} from './stepper_grid.js';
import {resultText} from './stepper_text.js';

export class Listing {
  // Choosing a line calls `goTo` with the next step of its statement, or the one before if Shift is held.
  constructor(source, recording, goTo) {
    this.recording = recording;
    this.rows = new Map();
    const byLine = new Map();
    for (const statement of recording.statements) {
      const number = statement.call_line ?? statement.line;
      byLine.set(number, byLine.get(number) ?? []).get(number).push(statement);
    }
    const row = (number, text, statement) => {
      const value = el('span', {class: 'stepper-value'});
      const parts = [el('span', {class: 'stepper-number'}, number),
        el('code', {title: text}, coloured(text, 'uir')), value];
      const onclick = ({shiftKey}) => {
        const direction = shiftKey ? -1 : 1;
        goTo(recording.nearestStep([statement], direction) ?? statement.steps.at(shiftKey ? -1 : 0));
      };
      const line = statement?.steps[0]
        ? el('button', {type: 'button', class: 'stepper-line', tabindex: -1, onclick}, parts)
        : el('div', {class: 'stepper-line'}, parts);
      if (statement) this.rows.set(statement, {line, value});
      return line;
    };
    // Below a call stand the statements that it became.
    const lines = source.trimEnd().split('\n').flatMap((text, k) => {
      const statements = byLine.get(k + 1) ?? [];
      return [row(k + 1, text, statements.find((statement) => !statement.text)),
        ...statements.filter((statement) => statement.text).map((inner) => row('', `  ${inner.text}`, inner))];
    });
    this.buttons = lines.filter((line) => line.tagName === 'BUTTON');
    this.element = el('div', {
      class: 'stepper-listing mono', role: 'group', tabindex: 0, onkeydown: (event) => this.onKey(event),
      'aria-label': 'The program. The up and down keys choose a line, and Enter runs to it.',
    }, lines);
  }

  onKey(event) {
    const move = {ArrowUp: -1, ArrowDown: 1}[event.key];
    if (!move) return;
    event.preventDefault();
    this.buttons[this.buttons.indexOf(event.target === this.element ? this.currentLine : event.target) + move]?.focus();
  }

  draw() {
    const {recording} = this;
    for (const [statement, {value}] of this.rows) {
      setText(value, resultText(recording, statement, recording.step));
      value.classList.toggle('stale', !recording.isCurrent(statement));
      value.classList.toggle('masked', statement.masked[statement.runAt(recording.step)] === 1);
    }
    const line = this.rows.get(recording.current)?.line;
    if (line === this.currentLine) return;
    this.currentLine?.removeAttribute('aria-current');
    this.currentLine = line;
    line?.setAttribute('aria-current', 'step');
    this.revealLine();
  }

  revealLine() {
    const {currentLine: line, element} = this;
    if (!line) return;
    const offset = line.offsetTop - element.scrollTop;
    if (offset < 0 || offset > element.clientHeight - line.offsetHeight) {
      element.scrollTop = line.offsetTop - element.clientHeight / 2;
    }
  }
}
