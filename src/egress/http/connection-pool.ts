import type { Descriptors } from '../connect/descriptors.js';
import type { Connection } from './connection.js';

const maxDrainMs = 1000;

/** A request may use only a connection that was opened for the same of both. */
type Route = Pick<Connection, 'origin' | 'identityId'>;

const keyOf = ({ origin, identityId }: Route) => (identityId ? `${origin} ${identityId}` : origin);

/** Keeps open connections for reuse. It never makes a request wait: with none free, the caller opens one. */
export class ConnectionPool {
  private readonly open = new Set<Connection>();
  private readonly idleByRoute = new Map<string, Connection[]>();
  private readonly draining = new Map<Connection, NodeJS.Timeout>();

  constructor(private readonly descriptors: Descriptors) {}

  /** Takes charge of a new connection, which is in use until it is released. */
  add(connection: Connection): void {
    this.open.add(connection);
    connection.socket.once('close', () => {
      this.open.delete(connection);
      this.stopDraining(connection);
      this.descriptors.idle.delete(connection.socket);
      const idle = this.idleByRoute.get(keyOf(connection))?.filter((other) => other !== connection);
      if (idle?.length) this.idleByRoute.set(keyOf(connection), idle);
      else this.idleByRoute.delete(keyOf(connection));
    });
  }

  /** The most recently used free connection to one of the addresses that have just been judged. */
  take(route: Route, addresses: string[]): Connection | undefined {
    const idle = this.idleByRoute.get(keyOf(route)) ?? [];
    const index = idle.findLastIndex(
      ({ address, socket }) => addresses.includes(address) && socket.writable && socket.writableLength === 0,
    );
    const connection = index === -1 ? undefined : idle.splice(index, 1)[0];
    if (connection) this.descriptors.idle.delete(connection.socket);
    return connection;
  }

  /** Gives the rest of an answer a moment to arrive, so that its connection can be used again. */
  drain(connection: Connection): void {
    const drop = () => connection.socket.destroy();
    if (this.draining.size >= this.descriptors.budget.maxDraining) drop();
    else this.draining.set(connection, setTimeout(drop, maxDrainMs));
  }

  release(connection: Connection): void {
    this.stopDraining(connection);
    if (connection.socket.destroyed) return;
    this.descriptors.idle.add(connection.socket);
    const idle = this.idleByRoute.get(keyOf(connection));
    if (idle) idle.push(connection);
    else this.idleByRoute.set(keyOf(connection), [connection]);
  }

  async close(): Promise<void> {
    await Promise.all([...this.open].map(({ client }) => client.destroy()));
  }

  private stopDraining(connection: Connection): void {
    clearTimeout(this.draining.get(connection));
    this.draining.delete(connection);
  }
}
