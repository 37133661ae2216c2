// The fields for a program's sizes and inputs, the buttons that run it and step through it, and its results.

import {ask, Latest} from './connection.js';
import {button, el, notice, sentence, show} from './dom.js';
import {diagnosticNotice} from './findings.js';
import {recall, remember} from './storage.js';
import {showStepper} from './views.js';

export class Runner {
  // `given` has the `sizes` and `inputs` to start with. What the user types instead is kept by the file's path.
  constructor({work, page, given = {}, buttons = []}) {
    Object.assign(this, {work, page, editor: work.editor, key: `inputs:${work.path}`, fields: []});
    this.typed = recall(this.key) ?? {sizes: {...given.sizes}, inputs: {...given.inputs}};
    this.fieldRow = el('div', {class: 'fields'});
    this.outcome = el('div', {class: 'outcome', role: 'status'});
    this.runButton = button('Run', null, {kind: 'primary', symbol: 'play', type: 'submit'});
    const onsubmit = (event) => {
      event.preventDefault();
      this.run();
    };
    this.element = el('form', {class: 'runner', onsubmit}, this.fieldRow,
      el('div', {class: 'toolbar'},
        this.runButton, button('Step through', () => this.step(), {symbol: 'step'}), buttons),
      this.outcome);
    this.running = new Latest(page, async (signal) => ask('run', await this.request(), {signal}),
      (answer) => this.showResults(answer), (error) => this.showError(error));
    this.editor.watch(() => this.outdate());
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
    return Object.hasOwn(this.typed[group], name) ? String(this.typed[group][name]).trim() : '';
  }

  field(field) {
    const {group, name, type, usual} = field;
    const oninput = ({target}) => {
      this.typed[group] = {...this.typed[group], [name]: target.value};
      remember(this.key, this.typed);
      this.outdate();
    };
    const digitsOnly = group === 'sizes' && {inputmode: 'numeric', pattern: '\\s*\\d+\\s*', title: 'A whole number'};
    return el('label', {class: `field ${group}`},
      el('span', {}, name, ' ', el('span', {class: 'muted'}, type)),
      el('input', {type: 'text', value: this.valueOf(field), placeholder: usual, spellcheck: 'false',
        autocapitalize: 'off', autocomplete: 'off', oninput, ...digitsOnly}));
  }

  async request() {
    const source = this.editor.text;
    if (source !== this.checkedText) this.showFields(await ask('check', {source}));
    const filled = (group, convert) => Object.fromEntries(this.fields
      .filter((field) => field.group === group && this.valueOf(field))
      .map((field) => [field.name, convert(this.valueOf(field))]));
    return {source, sizes: filled('sizes', Number), inputs: filled('inputs', String)};
  }

  run() {
    this.show(el('span', {class: 'muted'}, 'Running…'));
    this.running.now();
  }

  async step() {
    try {
      showStepper(this.work.name, await this.request(), this.page);
    } catch (error) {
      this.showError(error);
    }
  }

  outdate() {
    this.running.stop();
    if (this.outcome.querySelector('.output')) this.outcome.classList.add('stale');
    else this.show();
  }

  show(...children) {
    this.outcome.classList.remove('stale');
    show(this.outcome, children);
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
