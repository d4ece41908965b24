// Requests that wait out a busy server, and that a newer request cancels.

import { watched } from "./library-wait.js";
import { isLong } from "./long-texts.js";
import { state } from "./state.js";

const LONGEST_RETRY_SECONDS = 30;
const NO_SERVER = [502, 503, 504]; // from a proxy; our own 503 has Retry-After

/** Like fetch, but while the answer is 503 it calls `onWait(seconds)` and tries again, unless the wait is long. */
export async function patientFetch(url, { onWait, ...options } = {}) {
  for (;;) {
    const response = await fetch(url, options);
    const seconds = Number(response.headers.get("Retry-After"));
    if (NO_SERVER.includes(response.status) && !seconds) throw new TypeError("A network error behind the proxy");
    if (response.status !== 503 || seconds > LONGEST_RETRY_SECONDS) return response;
    onWait?.(seconds);
    // The jitter keeps a whole class from coming back in the same instant.
    await new Promise((resolve) => setTimeout(resolve, (seconds + Math.random()) * 1000));
  }
}

/** Send the page's state, and `extra`, to one of the page's routes. */
export function ask(path, extra = {}, options = {}) {
  const { source = "", ...rest } = extra;
  const form = (more) => new URLSearchParams({ ...state, ...more });
  const body = isLong(source) ? new Blob([`${form(rest)}\n`, source]) : form(extra);
  return watched(patientFetch(`page/${path}`, { method: "POST", body, ...options }));
}

/** Wrap `task(signal, ...args)` so that each call cancels the one before. */
export function latest(task, onError = () => {}) {
  let controller;
  const run = async (...args) => {
    controller?.abort();
    const { signal } = (controller = new AbortController());
    try {
      await task(signal, ...args);
    } catch (error) {
      if (signal.aborted) return;
      if (!isNetworkError(error)) throw error;
      onError(error);
    }
  };
  run.cancel = () => controller?.abort();
  return run;
}

function isNetworkError(error) {
  return error instanceof TypeError && /fetch|network|load failed|input stream/i.test(error.message);
}

/** What a refusal says. */
export async function reason(response) {
  const text = await response.text();
  try {
    const { detail } = JSON.parse(text);
    if (typeof detail === "string") return detail;
  } catch {
    // A proxy's own error page.
  }
  return `The server answered ${response.status}.`;
}

/** The JSON value on each line of a streamed response. */
export async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; !(part = await reader.read()).done; ) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}
