// Calls the routes, which docs/lab.md lists.

import {send} from './transport.js';

// What a failed call throws. `status` is 0 if the server could not be reached.
export class ApiError extends Error {
  constructor(message, status, diagnostics = []) {
    super(message);
    this.name = "ApiError";
    this.status = status;
    this.diagnostics = diagnostics;
  }
}

// The server's messages are those of the command line, and a few advise a flag that no page has.
const flagAdvice = [
  [/ with -D$/, ''],
  [/; uirc learn --status lists them$/, ''],
  [/; --backend oracle needs none$/, ''],
  [/^help: --relaxed-math allows that$/, 'help: only the command line can allow that, with --relaxed-math']];
const forPages = (message) => flagAdvice.reduce((text, change) => text.replace(...change), message);

// Gives the route's answer, or throws an ApiError. Aborting `signal` also stops the work on the server, and
// throws the browser's AbortError. With `keepalive`, a request of up to 64 KiB outlives the page.
export async function call(name, body = {}, options = {}) {
  const {status, answer} = await send(name, JSON.stringify(body), options);
  for (const diagnostic of answer.diagnostics ?? []) diagnostic.notes = diagnostic.notes.map(forPages);
  if (status !== 200) throw new ApiError(forPages(answer.error), status, answer.diagnostics);
  return answer;
}
