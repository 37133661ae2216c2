// Values that the browser keeps across reloads. If it refuses one, that lasts only as long as the tab.
// Each key starts with the version of the format, so the values of any other version are left alone.

// Sites in two folders of one host are kept apart.
const {pathname: folder} = new URL('.', location);
const PREFIX = `uirc-v2${folder === '/' ? '' : folder}:`;

const refused = new Map();

export function recall(key, prefix = PREFIX) {
  try {
    return JSON.parse(refused.get(prefix + key) ?? localStorage.getItem(prefix + key));
  } catch {
    return null;
  }
}

// Null forgets the key.
export function remember(key, value, prefix = PREFIX) {
  refused.delete(prefix + key);
  try {
    if (value === null) localStorage.removeItem(prefix + key);
    else localStorage.setItem(prefix + key, JSON.stringify(value));
  } catch {
    if (value !== null) refused.set(prefix + key, JSON.stringify(value));
  }
}

export const isRefused = (key) => refused.has(PREFIX + key);

// The keys that begin with `start`.
export function keysFrom(start, prefix = PREFIX) {
  const keys = new Set(refused.keys());
  try {
    Object.keys(localStorage).forEach((key) => keys.add(key));
  } catch {
    // It has refused them all.
  }
  return [...keys].filter((key) => key.startsWith(prefix + start)).map((key) => key.slice(prefix.length));
}
