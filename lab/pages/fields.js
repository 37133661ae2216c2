// One-line fields whose contents are work. Their file is JSON: {"version": 1, GROUP: {NAME: TEXT}}.

import {el, notice, show} from './dom.js';
import {Work} from './work.js';

const VERSION = 1;

export const fieldsText = (groups) => `${JSON.stringify({version: VERSION, ...groups}, null, 2)}\n`;

export const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

// Throws the reason if the text is not such a file.
function groupsIn(text) {
  if (!text.trim()) return {};
  const {version, ...groups} = JSON.parse(text) ?? {};
  if (version !== VERSION) throw new Error(`its version is ${version ?? 'missing'}, and this uirc reads ${VERSION}`);
  const odd = Object.keys(groups).find((name) => !isObject(groups[name]));
  if (odd) throw new Error(`"${odd}" is not an object`);
  return groups;
}

export class Fields {
  // `given` has the groups to start with, while there is no file.
  static async open(place, page, given = {}) {
    return new Fields(await Work.open(place, page, {blank: fieldsText(given)}));
  }

  constructor(work) {
    this.work = work;
    this.inputs = new Map();
    this.problem = work.trouble.appendChild(el('div', {role: 'alert'}));
    work.watch(() => this.read());
    this.read();
  }

  read() {
    try {
      this.groups = groupsIn(this.work.text);
      show(this.problem);
    } catch (error) {
      this.groups = null;
      show(this.problem, notice('warn', el('strong', {}, `${this.work.name} cannot be read: `),
        `${error.message}. If you type here, it is kept under another name.`));
    }
    for (const {input, group, name} of this.inputs.values()) {
      if (input.value !== this.get(group, name)) input.value = this.get(group, name);
    }
  }

  get(group, name) {
    const values = this.groups?.[group] ?? {};
    const value = Object.hasOwn(values, name) ? values[name] : '';
    return typeof value === 'string' ? value : JSON.stringify(value);
  }

  // Every text of the group, by name.
  all(group) {
    return Object.fromEntries(Object.keys(this.groups?.[group] ?? {}).map((name) => [name, this.get(group, name)]));
  }

  set(group, name, value) {
    const text = fieldsText({...this.groups, [group]: {...this.groups?.[group], [name]: value}});
    if (this.groups) this.work.edit(text);
    else this.work.replace(text);
  }

  // Makes the field, in place of any earlier one of that name.
  input(group, name, attributes = {}) {
    const input = el('input', {type: 'text', value: this.get(group, name), spellcheck: 'false', autocapitalize: 'off',
      autocomplete: 'off', oninput: () => this.set(group, name, input.value), ...attributes});
    this.inputs.set(`${group} ${name}`, {input, group, name});
    return input;
  }
}
