// A thread that answers the first bytes of each request and closes, leaving the rest unread.
import net from 'node:net';
import tls from 'node:tls';
import { parentPort, workerData } from 'node:worker_threads';

const { answer, certificate } = workerData;
const server = (certificate ? tls : net).createServer({ ...certificate, noDelay: true }, (socket) => {
  socket.on('error', () => undefined);
  socket.once('data', () => socket.pause().write(answer, () => socket.destroy()));
});
server.listen(0, '127.0.0.1', () => parentPort.postMessage(server.address().port));
