// A log of many megabytes fits neither localStorage nor a history entry. Those hold a short stand-in
// for it, which names it by its contents, and the text itself is kept in IndexedDB.

import { toast } from "./status.js";

const LONG = 1 << 18; // characters
const MARK = "\0long ";
const OPENING = 200; // characters that a stand-in repeats, for the Recent menu
const SPARE = 3; // texts that no draft names: a history entry or another tab still may
const TEXTS = "texts";
const TIMES = "times";

const inMemory = new Map(); // by stand-in, the least recently used first
let writing = 0;
let database;

export const isLong = (text) => text.length > LONG && text.includes("*** IR Dump");
export const isStandIn = (text) => text.startsWith(MARK);

/** What Recent shows of a stand-in. */
export function describe(standIn) {
  const [, lines, opening] = standIn.match(/^\S+ \S+ (\d+) (.*)/s);
  return { lines: Number(lines), opening };
}

function open() {
  return (database ??= new Promise((resolve, reject) => {
    const request = indexedDB.open(`phiscope:${new URL(document.baseURI).pathname}`);
    request.onupgradeneeded = () => [TEXTS, TIMES].forEach((name) => request.result.createObjectStore(name));
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  }));
}

/** The result of the request that `use` returns, once all that it asked for is done. */
async function transact(mode, use) {
  const transaction = (await open()).transaction([TEXTS, TIMES], mode);
  const request = use(transaction.objectStore(TEXTS), transaction.objectStore(TIMES));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request?.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

function remember(standIn, text) {
  inMemory.delete(standIn);
  inMemory.set(standIn, text);
  if (inMemory.size > SPARE) inMemory.delete(inMemory.keys().next().value);
}

function standInFor(text) {
  let [a, b, lines] = [0, 0, 1];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    a = Math.imul(a ^ code, 0x01000193);
    b = (Math.imul(b, 0x9e3779b1) + code + (b >>> 15)) | 0;
    if (code === 10) lines++;
  }
  const opening = Array.from(text.slice(0, OPENING)).join(""); // a slice would keep the whole text alive
  return `${MARK}${text.length}.${a >>> 0}.${b >>> 0} ${lines} ${opening}`;
}

function write(standIn, text, inUse) {
  writing++;
  transact("readwrite", (texts, times) => {
    texts.put(new Blob([text]), standIn);
    times.put(Date.now(), standIn);
    const [keys, values] = [times.getAllKeys(), times.getAll()];
    values.onsuccess = () => {
      const named = new Set(inUse());
      const spare = keys.result.map((key, at) => [key, values.result[at]]).filter(([key]) => !named.has(key));
      for (const [key] of spare.sort(([, x], [, y]) => y - x).slice(SPARE)) [texts, times].forEach((store) => store.delete(key));
    };
  })
    .catch(() => toast("This browser has no room to keep your log. Share makes a link that lasts."))
    .finally(() => writing--);
}

/** The text itself, or if it is long its stand-in. `inUse()` lists the texts that drafts have. */
export function shortened(text, inUse) {
  if (!isLong(text)) return text;
  for (const [standIn, known] of inMemory) if (known === text) return standIn;
  const standIn = standInFor(text);
  remember(standIn, text);
  write(standIn, text, inUse);
  return standIn;
}

/** The text that `shortened` was given, if it is at hand. */
export const textAtHand = (text) => (isStandIn(text) ? inMemory.get(text) : text);

/** The same from IndexedDB, or undefined if the browser has dropped it. */
export async function loadText(standIn) {
  const blob = await transact("readonly", (texts) => texts.get(standIn)).catch(() => null);
  const text = await blob?.text().catch(() => undefined);
  if (text !== undefined) remember(standIn, text);
  return text;
}

addEventListener("beforeunload", (event) => writing && event.preventDefault());
