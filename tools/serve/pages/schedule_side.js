// One of the two schedules: its text, its film and its costs.

import {el, notice, show} from './dom.js';
import {Editor} from './editor.js';
import {Film} from './schedule_film.js';

const OWN = 'Your own';

export const problemList = (diagnostics) => diagnostics.map(({line, message, notes}) =>
  notice('bad', `Line ${line}: ${message}`, notes.map((note) => el('div', {class: 'muted'}, note))));

const figure = (name, value, ...detail) =>
  el('div', {}, el('dt', {class: 'eyebrow'}, name), el('dd', {}, el('strong', {}, value), el('small', {}, detail)));

export class Side {
  // `onChange` is told whether a whole schedule was chosen, and not typed.
  constructor(letter, onChange) {
    this.chooser = el('select', {'aria-label': `Schedule ${letter}`, onchange: () => {
      this.choose(this.chooser.value);
      onChange(true);
    }});
    this.editor = new Editor({language: 'sched', label: `Text of schedule ${letter}`, onChange: () => {
      this.chooser.value = OWN;
      this.own = this.text = this.editor.text;
      onChange(false);
    }});
    this.screen = el('div', {class: 'screen'});
    this.problems = el('div', {class: 'schedule-problems', role: 'status'});
    this.costs = el('dl', {class: 'costs'});
    this.time = el('div', {class: 'time'});
    this.loops = el('pre', {tabindex: 0});
    this.element = el('section', {class: 'card side', 'aria-label': `Schedule ${letter}`},
      el('div', {class: 'card-head'}, el('h2', {}, `Schedule ${letter}`), el('span', {class: 'spacer'}), this.chooser),
      this.screen, this.costs, el('div', {}, this.editor.element, this.problems),
      el('details', {}, el('summary', {}, 'Its loops'), this.loops));
  }

  get state() { return {chosen: this.chooser.value, own: this.own}; }

  // What the user typed stays on the list, so that trying a ready-made schedule does not lose it.
  offer(schedules, {chosen, own}) {
    this.schedules = schedules;
    this.own = own;
    const names = [...Object.keys(schedules), OWN];
    show(this.chooser, names.map((name) => el('option', {}, name)));
    this.choose(names.includes(chosen) ? chosen : names[0]);
  }

  // Shortens the list. A schedule that is chosen but no longer on it becomes the user's own.
  keepOnly(schedules) {
    this.offer(schedules, this.chooser.value in schedules ? this.state : {chosen: OWN, own: this.text});
  }

  choose(name) {
    this.chooser.value = name;
    this.text = this.schedules[name] ?? this.own ?? this.editor.text;
    this.editor.load(this.text);
  }

  // Takes the answer of the route `schedule`, or null if there is none.
  showAnswer(answer) {
    const diagnostics = answer?.diagnostics ?? [];
    this.isSound = answer !== null && diagnostics.length === 0;
    if (answer && this.chooser.value !== OWN) this.editor.load(answer.schedule);
    this.editor.showDiagnostics(diagnostics);
    show(this.problems, problemList(diagnostics));
    this.film = answer?.film && new Film(answer.film);
    show(this.screen, this.film?.element ?? notice('warn', answer?.no_film
      ? `No animation: ${answer.no_film}.` : `Mend the ${answer ? 'schedule' : 'program'} to see it run.`));
    this.loops.textContent = answer?.loops ?? '';
    if (!this.isSound) {
      show(this.costs);
      return;
    }
    const ratio = answer.plain_operations > 0 ? answer.operations / answer.plain_operations : 1;
    const stages = answer.stages.map(({name, recomputation}) =>
      `${name} ${recomputation === null ? 'inlined' : `${recomputation.toFixed(2)}×`}`);
    show(this.costs,
      figure('Arithmetic', `${ratio.toFixed(2)}×`, stages.join(', ') || 'of that with no directives'),
      figure('Storage', answer.scratch, 'of scratch'), this.time);
    this.showTime('…', 'measuring');
  }

  showTime(value, detail) { show(this.time, [...figure('Time', value, detail).children]); }
}
