// Takes a request to the server. The site has another file in this one's place, which takes it to a worker.

const TOKEN_KEY = 'uirc-token';

// The token comes in the address. It moves to the storage of this origin, where a reload and other tabs find
// it. A cookie would not do: the browser would send it to every other port of this machine.
const address = new URL(location.href);
const tokenGiven = address.searchParams.get('token');
let hasStorage = true;
try {
  if (tokenGiven) {
    localStorage.setItem(TOKEN_KEY, tokenGiven);
    address.searchParams.delete('token');
    history.replaceState(history.state, '', address);
  } else {
    localStorage.getItem(TOKEN_KEY);
  }
} catch {
  hasStorage = false;
}

// Gives {status, answer}. The status is 0 if the server could not be reached.
export async function send(name, body, {signal, keepalive = false}) {
  const token = hasStorage ? localStorage.getItem(TOKEN_KEY) : tokenGiven;
  try {
    const response = await fetch(`api/v1/${name}`, {method: 'POST', body, signal, keepalive,
      headers: {'Authorization': `Bearer ${token}`, 'Content-Type': 'application/json'}});
    return {status: response.status, answer: await response.json()};
  } catch (error) {
    if (signal?.aborted) throw error;
    return {status: 0, answer: {error: 'the server does not answer; is uirc serve still running?'}};
  }
}
