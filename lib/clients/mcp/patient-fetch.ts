interface Dispatcher {
  dispatch(options: object, handler: object): boolean;
}

/** Where Node.js keeps what sends `fetch`'s requests, through a proxy if one is set. */
const DISPATCHER = Symbol.for("undici.globalDispatcher.2");

const patient: Dispatcher = {
  dispatch: (options, handler) =>
    (Reflect.get(globalThis, DISPATCHER) as Dispatcher).dispatch(
      { ...options, headersTimeout: 0, bodyTimeout: 0 },
      handler,
    ),
};

/** `fetch` without its own limit of 300 s on silence, which a tool that is still running would outlast. */
export function patientFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  return fetch(url, { ...init, dispatcher: patient } as RequestInit);
}
