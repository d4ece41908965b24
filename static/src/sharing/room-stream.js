// A room's server-sent events, kept up through dropped connections (app/sharing/classroom/hub.py).

const RETRY_MS = 1500;
const SILENCE_MS = 40_000; // the server pings every 15 s

/** `handlers` are by event name, with "open" and "lost" besides. Returns a function that stops. */
export function listen({ code, role, secret }, handlers) {
  const path = `rooms/${code}/events`;
  let stream, timer;
  const stopped = new AbortController();

  function close() {
    stream?.close();
    clearTimeout(timer);
  }

  function lost() {
    close();
    handlers.lost();
    timer = setTimeout(connect, RETRY_MS * (0.5 + Math.random()));
  }

  function heard() {
    clearTimeout(timer);
    timer = setTimeout(lost, SILENCE_MS);
  }

  function connect() {
    close();
    // A browser allows six connections to a host, so a hidden tab gives its own up.
    if (document.hidden && role !== "projector") return;
    // An EventSource can send no header, and an address would end up in logs.
    if (secret) document.cookie = `room-secret=${secret}; Path=${new URL(path, document.baseURI).pathname}; Max-Age=60; SameSite=Strict`;
    stream = new EventSource(`${path}?role=${role}`);
    stream.onerror = lost;
    for (const name of ["ping", ...Object.keys(handlers)]) {
      stream.addEventListener(name, ({ data }) => {
        heard();
        handlers[name]?.(data && JSON.parse(data));
      });
    }
    heard();
  }

  const options = { signal: stopped.signal };
  document.addEventListener("visibilitychange", connect, options);
  addEventListener("online", connect, options);
  addEventListener("offline", connect, options); // the server may be on this machine
  connect();
  return () => (stopped.abort(), close());
}
