// The stepper: a recorded run, its program on the left and its buffers on the right, at any step.

import {call} from './api.js';
import {button, el, notice, show, useStyles} from './dom.js';
import {Controls} from './stepper_controls.js';
import {Grid, setText} from './stepper_grid.js';
import {Inspector} from './stepper_inspector.js';
import {Tree} from './stepper_layout.js';
import {Listing} from './stepper_listing.js';
import {AllMarks, MARK} from './stepper_marks.js';
import {decodeColumn, Recording} from './stepper_recording.js';
import {StoreTaps} from './stepper_taps.js';
import {counted, eventText} from './stepper_text.js';

const LEGEND = {
  read: 'read', write: 'written', window: 'window', masked: 'masked', source: 'contributor',
  untouched: 'not written yet',
};
const MOST_WRONG_MARKS = 5000;

class Stepper {
  grids = new Map();
  showsAll = false;
  width = 0; // of the grids' pane

  // `program` is the part of a request that names this run.
  constructor(answer, program, closing) {
    const recording = this.recording = new Recording(answer);
    const ask = (route, body, signal) =>
      call(route, {...program, ...body}, {signal: signal ? AbortSignal.any([signal, closing]) : closing});
    const redraw = () => this.redraw();
    const jump = (step) => this.controls.jump(step);
    this.wrong = answer.wrong && {...answer.wrong, wanted: decodeColumn(answer.wrong.wanted)};
    this.controls = new Controls(recording, (step) => this.goTo(step));
    this.listing = new Listing(program.source, recording, jump);
    this.inspector = new Inspector({recording, wrong: this.wrong, ask, goTo: jump, redraw});
    this.taps = new StoreTaps(recording, ask, redraw);
    this.tensors = recording.statements.filter(({shape, isView, values}) => shape.length && !isView && values.length);

    this.counters = el('span', {class: 'badge mono stepper-counters'});
    this.event = el('span', {class: 'mono stepper-event'});
    this.status = el('div', {class: 'stepper-status', role: 'status'}, this.counters, this.event);
    this.gridList = el('div', {class: 'stepper-grids'});
    this.element = el('div', {class: 'stepper card', role: 'group', 'aria-label': 'Stepper', tabindex: -1},
      this.notices(), this.controls.element, this.status,
      el('div', {class: 'stepper-panes'}, this.listing.element,
        el('div', {class: 'stepper-memory'}, this.gridList, this.inspector.element)),
      this.footer());

    const resizing = new ResizeObserver(() => {
      this.width = this.gridList.clientWidth;
      this.listing.revealLine();
      redraw();
    });
    resizing.observe(this.gridList);
    closing.addEventListener('abort', () => resizing.disconnect());
    if (this.wrong) this.findWrongElements();
    recording.seek(this.wrong?.step ?? 0);
  }

  notices() {
    const {wrong, recording} = this;
    return [
      wrong && notice('bad', el('div', {class: 'stepper-verdict'}, el('span', {}, wrong.text),
        button('Go there', () => this.controls.jump(wrong.step)))),
      !recording.isComplete
        && notice('warn', `Only the first ${counted(recording.lastStep, 'step')} of this run are recorded.`),
    ];
  }

  footer() {
    const legend = {...LEGEND, ...this.wrong && {wrong: 'ends up wrong'}};
    if (this.recording.buffers.some(({blocks}) => blocks)) legend.untouched += ', or in no active leaf';
    const onchange = ({target}) => {
      this.showsAll = target.checked;
      this.redraw();
    };
    return el('div', {class: 'toolbar stepper-legend'},
      Object.entries(legend).map(([mark, text]) =>
        el('span', {}, el('span', {class: `stepper-swatch ${mark}`, 'aria-hidden': 'true'}, '7'), text)),
      el('span', {class: 'spacer'}),
      this.tensors.length > 0 && el('label', {}, el('input', {type: 'checkbox', onchange}), 'Show every tensor'),
      el('span', {}, 'Choose an element to see what made it.'));
  }

  findWrongElements() {
    const {recording, wrong} = this;
    wrong.places = [wrong.position];
    if (!recording.isComplete) return;
    recording.seek(recording.lastStep);
    const {contents} = recording.byId[wrong.id];
    for (let k = 0; k < wrong.wanted.length && wrong.places.length < MOST_WRONG_MARKS; k++) {
      if (!Object.is(contents.get(k), wrong.wanted[k])) wrong.places.push(k);
    }
  }

  onKey(event) {
    if (event.key === 'Escape' && this.inspector.statement) {
      event.preventDefault();
      this.inspector.clear();
    }
    this.controls.onKey(event);
  }

  goTo(step) {
    this.recording.seek(step);
    this.hasMoved = true;
    this.redraw();
  }

  // However many things change, a frame is drawn once.
  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = undefined;
      this.draw();
    });
  }

  draw() {
    const {recording, inspector, wrong} = this;
    const {step, current} = recording;
    const hadFocus = this.element.contains(document.activeElement);
    this.controls.draw();
    inspector.draw();

    const marks = new AllMarks();
    const hasTaps = this.taps.hasTaps(step);
    const taps = hasTaps ? this.taps.at(step) : undefined;
    if (inspector.found) inspector.addMarks(marks);
    else if (taps) marks.addTaps(taps, MARK.window);
    else marks.addLoopWindow(recording);
    marks.addAccess(recording);
    if (wrong) marks.of(wrong.id).add(wrong.places, MARK.wrong);
    if (wrong?.step === step) marks.of(wrong.id).focus = wrong.position;
    this.drawGrids(marks);

    const counters = recording.loopsOf(current).map((loop) => `${loop.name}=${loop.valuesAt(step)[0]}`);
    setText(this.counters, [`line ${current?.line}`, ...counters].join('  '));
    this.counters.hidden = !current;
    const remark = taps?.error ?? (taps && !taps.complete && 'its window is too large to show in full');
    setText(this.event, eventText(recording) + (remark ? ` (${remark})` : ''));
    this.status.ariaLive = this.controls.isPlaying ? 'off' : 'polite';
    this.element.dataset.step = step;
    this.listing.draw(); // last, since it measures the page, which lays out all that has changed
    inspector.reveal();
    // The button or the grid that had the focus may be gone.
    const {activeElement} = document;
    if (hadFocus && !(this.element.contains(activeElement) && activeElement.checkVisibility())) {
      this.element.focus({preventScroll: true});
    }
  }

  // The buffers and the padded tensors stay in place. After them come the tensors of the current statement.
  shownStatements() {
    const {buffers, current} = this.recording;
    const isLasting = ({op}) => this.showsAll || op === 'pad';
    const isInvolved = (tensor) => tensor === current || tensor === this.inspector.statement
      || (current?.op !== 'store' && current?.operands.includes(tensor.id));
    return [...buffers, ...this.tensors.filter(isLasting),
      ...this.tensors.filter((tensor) => !isLasting(tensor) && isInvolved(tensor))];
  }

  gridOf(statement) {
    if (!this.grids.has(statement)) {
      const role = statement.op !== 'param' ? statement.op : statement.isInput ? 'input' : 'output';
      const select = (position) => this.inspector.select(statement, position);
      this.grids.set(statement, new Grid(statement, role, select, () => this.redraw()));
    }
    return this.grids.get(statement);
  }

  drawGrids(allMarks) {
    const {recording, inspector, gridList} = this;
    const grids = this.shownStatements().map((statement) => this.gridOf(statement));
    for (const child of [...gridList.children]) if (!grids.some(({element}) => element === child)) child.remove();
    grids.forEach((grid, k) => {
      if (gridList.children[k] !== grid.element) gridList.insertBefore(grid.element, gridList.children[k] ?? null);
      const {statement} = grid;
      const {contents} = statement;
      const values = contents ? undefined : statement.valuesAt(recording.step);
      const marks = allMarks.of(statement.id);
      let note = marks.reads && !inspector.found ? counted(marks.reads, 'tap') : '';
      if (note && marks.maskedReads) note += `, ${marks.maskedReads} masked`;
      if (!contents && !values) note = statement.runAt(recording.step) < 0 ? 'not computed yet' : 'not kept';
      const tree = statement.blocks && new Tree(statement, recording.step);
      if (tree) note = [note, tree.summary()].filter(Boolean).join('; ');
      grid.fit(this.width);
      grid.draw({
        get: contents ? (position) => contents.get(position) : (position) => values?.[position],
        isUntouched: (position) =>
          tree ? !tree.isActive(position) : contents && !statement.isInput && !contents.writtenAt(position),
        marks,
        note,
        selected: inspector.statement === statement ? inspector.position : undefined,
      });
    });
    if (this.hasMoved) this.revealResult();
    this.hasMoved = false;
  }

  // Scrolls to a tensor that has just been computed, and back to the buffers afterwards.
  revealResult() {
    const result = this.tensors.includes(this.recording.current) && this.gridOf(this.recording.current).element;
    const list = this.gridList;
    if (result) list.scrollTop = result.offsetTop + Math.min(0, result.offsetHeight + 24 - list.clientHeight) - 12;
    else if (this.showedResult) list.scrollTop = 0;
    this.showedResult = Boolean(result);
  }
}

const closers = new WeakMap();

// Draws the stepper in `host`, in place of whatever is there. With `exercise`, the sizes and the inputs are
// those of the case that the grader marks wrong, and it opens at the first wrong store.
export async function openStepper(host, {source, sizes, inputs, exercise}) {
  closers.get(host)?.abort();
  const closer = new AbortController();
  closers.set(host, closer);
  useStyles('stepper.css');
  show(host, el('p', {class: 'muted', role: 'status'}, 'Recording the run…'));
  let answer;
  try {
    answer = await call('steps', {source, sizes, inputs, exercise}, {signal: closer.signal});
  } catch (error) {
    if (closer.signal.aborted) return;
    const faults = (error.diagnostics ?? []).map(({line, message}) => el('div', {}, `line ${line}: ${message}`));
    show(host, notice('bad', `This cannot be stepped: ${error.message}`, faults));
    return;
  }
  const stepper = new Stepper(answer, {source, sizes, inputs, ...answer.case}, closer.signal);
  show(host, stepper.element);
  // A click on a dialog's title gives the focus to the dialog.
  (host.closest('dialog') ?? host)
    .addEventListener('keydown', (event) => stepper.onKey(event), {signal: closer.signal});
  stepper.width = stepper.gridList.clientWidth;
  stepper.draw();
  stepper.element.focus({preventScroll: true});
}
