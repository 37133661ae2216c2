// Small values that the browser keeps across reloads. It may refuse to, and the lab then does without.

export function recall(key) {
  try {
    return JSON.parse(localStorage.getItem(`uirc-v1:${key}`));
  } catch {
    return null;
  }
}

// Null forgets the key. Returns whether it worked.
export function remember(key, value) {
  try {
    if (value === null) localStorage.removeItem(`uirc-v1:${key}`);
    else localStorage.setItem(`uirc-v1:${key}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
