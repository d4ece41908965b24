// Files that the page fetches for the user to keep.

import { element } from "./dom.js";
import { patientFetch, reason } from "./net.js";
import { NO_ANSWER } from "./status.js";

const SAVING_MS = 60_000; // the browser may first ask where

/** The response's whole body. Any failure is thrown with a message for the user. */
export async function fetchFile(url, options) {
  const noAnswer = () => Promise.reject(new Error(NO_ANSWER));
  const response = await patientFetch(url, options).catch(noAnswer);
  if (!response.ok) throw new Error(await reason(response));
  return { headers: response.headers, blob: await response.blob().catch(noAnswer) };
}

export function saveFile(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
}
