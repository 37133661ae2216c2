// The fields for a program's sizes and inputs, the buttons that run it and step through it, and its results.
// The program's `findings` say which fields there are.

import {ask, Latest} from './connection.js';
import {button, el, notice, reveal, sentence, show, showAwaited} from './dom.js';
import {Fields} from './fields.js';
import {diagnosticNotice, programFindings} from './findings.js';
import {showStepper} from './views.js';

export class Runner {
  // `given` has the `sizes` and `inputs` to start with. What the user types instead is kept beside the program.
  static async open({work, page, given, buttons = []}) {
    const {sizes, inputs} = given ?? {};
    const typed = await Fields.open({...work.place, beside: 'inputs'}, page, {sizes, inputs});
    return new Runner(work, typed, page, buttons, Boolean(given));
  }

  constructor(work, typed, page, buttons, canRestore) {
    Object.assign(this, {work, typed, page, editor: work.editor, fields: []});
    this.fieldRow = el('div', {class: 'fields'});
    this.outcome = el('div', {class: 'outcome', role: 'status'});
    this.runButton = button('Run', null, {kind: 'primary', symbol: 'play', type: 'submit'});
    const onsubmit = (event) => {
      event.preventDefault();
      this.run();
    };
    this.element = el('form', {class: 'runner', onsubmit}, typed.work.trouble, this.fieldRow,
      el('div', {class: 'toolbar'},
        this.runButton, button('Step through', () => this.step(), {symbol: 'step'}),
        canRestore && typed.work.restoreButton('Restore the inputs', typed.work.blank, this.runButton), buttons),
      this.outcome);
    this.findings = programFindings(this.editor, page, (answer) => this.showFields(answer));
    const run = async (signal) => {
      const request = await this.request();
      reveal(this.outcome);
      return ask('run', request, {signal});
    };
    this.running = new Latest(page, run, (answer) => this.showResults(answer), (error) => this.showError(error));
    for (const source of [work, typed.work]) source.watch(() => this.outdate());
  }

  // Gives each size and param of a checked program a field. While it has errors, the old fields stay.
  showFields({ok, sizes, params}) {
    this.checkedText = this.editor.text;
    this.isRejected = !ok;
    if (!ok) return;
    const wanted = [
      ...Object.entries(sizes).map(([name, value]) => ({group: 'sizes', name, type: 'size', usual: value})),
      ...params.map(({name, type}) => ({group: 'inputs', name, type, usual: 'zeros'}))];
    this.fields = wanted;
    const signature = JSON.stringify(wanted);
    if (signature !== this.signature) show(this.fieldRow, wanted.map((field) => this.field(field)));
    this.signature = signature;
  }

  valueOf({group, name}) {
    return this.typed.get(group, name).trim();
  }

  field({group, name, type, usual}) {
    const digitsOnly = group === 'sizes' && {inputmode: 'numeric', pattern: '\\s*\\d+\\s*', title: 'A whole number'};
    return el('label', {class: `field ${group}`},
      el('span', {}, name, ' ', el('span', {class: 'muted'}, type)),
      this.typed.input(group, name, {placeholder: usual, ...digitsOnly}));
  }

  async request() {
    const source = this.editor.text;
    if (source !== this.checkedText) await this.findings.checker.now();
    const filled = (group) => Object.fromEntries(this.fields
      .filter((field) => field.group === group && this.valueOf(field))
      .map((field) => [field.name, this.valueOf(field)]));
    return {source, sizes: filled('sizes'), inputs: filled('inputs')};
  }

  // For a link. A program with errors may have no fields yet, so it takes along all that was typed for it.
  async contents() {
    const request = await this.request();
    if (this.isRejected === false) return request;
    return {...request, sizes: this.typed.all('sizes'), inputs: this.typed.all('inputs')};
  }

  run() {
    this.show(el('span', {class: 'muted'}, 'Running…'));
    this.running.now();
  }

  async step() {
    showStepper(this.work.name, await this.request(), this.page);
  }

  outdate() {
    this.running.stop();
    if (this.outcome.querySelector('.output')) this.outcome.classList.add('stale');
    else show(this.outcome);
  }

  show(...children) {
    this.outcome.classList.remove('stale');
    showAwaited(this.outcome, children);
  }

  showResults({params, counts}) {
    const lines = params.filter(({stored}) => stored).map(({name, value, truncated}) =>
      `${name} = ${value}${truncated ? ' (only its first elements)' : ''}`);
    this.show(el('pre', {class: 'output', tabindex: 0}, lines.join('\n') || 'The program stores to no param.'),
      el('details', {}, el('summary', {}, 'Loads, stores and arithmetic'),
        el('pre', {class: 'output counts'}, counts)));
  }

  showError({message, diagnostics = []}) {
    const first = diagnostics.find(({severity}) => severity === 'error');
    this.show(first && this.isRejected ? notice('bad', 'The program cannot run until the verifier accepts it.')
      : first ? diagnosticNotice(first, this.editor) : notice('bad', sentence(message)));
  }
}
