// Runs before a page's own scripts, and lets Harvester ask whether they have finished building it.
(() => {
  const LONGEST_TIMER = 3000, LONGEST_CHAIN = 3, LONGEST_WAIT = 5000, QUIET = 20, SOCKET_WAIT = 2000;
  const { setTimeout: wait, clearTimeout: cancel, setInterval: repeat, WebSocket: Socket, EventSource: Stream } = window;
  const now = performance.now.bind(performance);
  const awaited = new Set();
  let chain = 0, lastChange = now(), firstAsked = null;

  // A timer that keeps setting timers is a clock or a poll, so only the first links of a chain are waited for.
  const tracked = (start) => (callback, delay, ...rest) => {
    if (typeof callback !== "function") return start(callback, delay, ...rest);
    const depth = chain + 1;
    const id = start((...values) => {
      if (awaited.delete(id)) lastChange = now();
      chain = depth;
      try { callback.apply(window, values); } finally { chain = 0; }
    }, delay, ...rest);
    if (depth <= LONGEST_CHAIN && !(delay > LONGEST_TIMER)) awaited.add(id);
    return id;
  };
  window.setTimeout = tracked(wait);
  window.setInterval = tracked(repeat);
  window.clearTimeout = window.clearInterval = (id) => { awaited.delete(id); cancel(id); };

  const awaitingFirstMessage = (Channel) => class extends Channel {
    constructor(...values) {
      super(...values);
      const done = () => { if (awaited.delete(this)) lastChange = now(); };
      awaited.add(this);
      for (const event of ["message", "error", "close"]) this.addEventListener(event, done);
      wait(done, SOCKET_WAIT);
    }
  };
  window.WebSocket = awaitingFirstMessage(Socket);
  window.EventSource = awaitingFirstMessage(Stream);

  new MutationObserver(() => { lastChange = now(); })
    .observe(document, { childList: true, characterData: true, subtree: true });

  const isRedirecting = () => /^\s*[0-3]\s*[;,]/.test(document.querySelector('meta[http-equiv="refresh" i]')?.content);
  const isBusy = () => document.readyState !== "complete" || awaited.size || now() - lastChange < QUIET || isRedirecting();

  Object.defineProperty(window, "__harvesterSettled", {
    value: async (isNewStep) => {
      if (firstAsked === null || isNewStep) firstAsked = now();
      do await new Promise((resolve) => wait(resolve, QUIET / 2));
      while (isBusy() && now() - firstAsked < LONGEST_WAIT);
    },
  });
})();
