import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { until } from './until.js';

/** Debian's nginx, with these `server` blocks, which must listen on loopback. They can name the files by their keys. */
export async function startNginx(servers: string, files: Record<string, string>) {
  const folder = mkdtempSync(join(tmpdir(), 'hookline-nginx-'));
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (name) => `${name}_temp_path ${name};`,
  );
  const config = `daemon off; master_process off; pid nginx.pid; error_log stderr warn; events {}
    http { access_log off; ${temporary.join(' ')} ${servers} }`;
  for (const [name, text] of Object.entries({ ...files, 'nginx.conf': config }))
    writeFileSync(join(folder, name), text);
  const nginx = spawn('/usr/sbin/nginx', ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr']);
  let output = '';
  nginx.stderr.setEncoding('utf8').on('data', (text) => (output += text));
  await once(nginx, 'spawn').catch((cause) => {
    throw new Error("This test needs Debian's nginx: apt-get install nginx", { cause });
  });
  const exited = once(nginx, 'exit');
  // It writes this file once it listens.
  await until(() => existsSync(join(folder, 'nginx.pid')) || nginx.exitCode !== null);
  if (nginx.exitCode !== null) throw new Error(`nginx did not start:\n${output}`);
  return {
    async close() {
      nginx.kill('SIGKILL');
      await exited;
      rmSync(folder, { recursive: true });
    },
  };
}
