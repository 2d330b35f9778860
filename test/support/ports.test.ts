import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { expect, test } from '@jest/globals';
import { LOOPBACK, reservePort } from './ports.js';

test('a reserved port is not ephemeral, and is given out once', async () => {
  // Of this many random picks, some are all but sure to be the same.
  const ports = await Promise.all(Array.from({ length: 600 }, reservePort));
  expect(new Set(ports).size).toBe(600);
  expect(Math.max(...ports)).toBeLessThan(32_768);

  const rival = createSocket('udp4').bind(ports[0], LOOPBACK);
  await expect(once(rival, 'listening')).rejects.toMatchObject({ code: 'EADDRINUSE' });
  rival.close();
});
