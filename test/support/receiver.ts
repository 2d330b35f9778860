import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { listenOnLoopback } from './ports.js';
import { until } from './until.js';

export interface Received {
  method: string;
  url: string;
  headers: IncomingHttpHeaders & Record<string, string>;
  body: Buffer;
  text: string;
  /** The envelope's id. */
  id: string;
  /** `performance.now()` on arrival. */
  at: number;
}

/** A status, or a function that returns one or answers (or never answers) by itself. */
export type Answer = number | ((request: Received, response: ServerResponse) => unknown);

/** Sends interim answers until the real one, so that a request which a test holds open does not time out as idle. */
export function keepOpen(response: ServerResponse) {
  const timer = setInterval(() => response.headersSent || response.writeProcessing(), 2000);
  response.once('close', () => clearInterval(timer));
}

/** One path of a receiver, with what it has been sent. */
export class Inbox {
  readonly requests: Received[] = [];
  open = 0;
  mostOpen = 0;

  constructor(
    readonly url: string,
    public answer: Answer,
  ) {}

  get ids() {
    return this.requests.map((request) => request.id);
  }

  /** Waits for the nth request, counted from 1, and returns it. */
  async request(nth = 1) {
    await until(() => this.ids, { isReady: (ids) => ids.length >= nth });
    return this.requests[nth - 1]!;
  }

  async handle(request: Received, response: ServerResponse) {
    this.requests.push(request);
    this.mostOpen = Math.max(this.mostOpen, ++this.open);
    let isOpen = true;
    const close = () => {
      if (isOpen) this.open -= 1;
      isOpen = false;
    };
    response.once('close', close);
    const status = typeof this.answer === 'number' ? this.answer : await this.answer(request, response);
    if (typeof status !== 'number') return;
    close();
    response.writeHead(status).end();
  }
}

/** An HTTP server on loopback that plays any number of customers' endpoints. */
export async function startReceiver() {
  const inboxes = new Map<string, Inbox>();
  let connections = 0;
  const server = createServer(async (incoming, response) => {
    const body = await buffer(incoming).catch(() => undefined);
    const inbox = inboxes.get(incoming.url!.split(/[/?]/)[1]!);
    if (!body || !inbox) return void response.writeHead(404).end();
    const headers = incoming.headers as Received['headers'];
    const { method, url } = incoming as { method: string; url: string };
    const id = headers['webhook-id']!;
    await inbox.handle(
      { method, url, headers, body, text: body.toString(), id, at: performance.now() },
      response,
    );
  });
  server.on('connection', () => (connections += 1));
  const origin = `http://127.0.0.1:${await listenOnLoopback(server, { backlog: 4096 })}`;

  return {
    origin,
    connections: () => connections,
    inbox(answer: Answer = 200) {
      // Letters alone, so that the masked form of the URL is the URL.
      const name = `hook-${String(inboxes.size).replace(/\d/g, (digit) => 'abcdefghij'[digit])}`;
      const inbox = new Inbox(`${origin}/${name}`, answer);
      inboxes.set(name, inbox);
      return inbox;
    },
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}

export type Receiver = Awaited<ReturnType<typeof startReceiver>>;
