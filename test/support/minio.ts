import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { S3Client } from '@aws-sdk/client-s3';
import { installCondaPackage } from '../../src/app/embedded/conda-forge.js';
import { LOOPBACK, reservePort } from './ports.js';
import { answers, startServerProcess } from './server-process.js';

const MINIO = { name: 'minio-server', version: '2025.01.20', programs: ['minio'] };

/** conda-forge's MinIO on loopback, in a temporary folder: an S3 that checks signatures, and their region. */
export async function startMinio() {
  const programs = await installCondaPackage(MINIO, console.error);
  const folder = await mkdtemp(join(tmpdir(), 'hookline-minio-'));
  const port = await reservePort();
  const url = `http://${LOOPBACK}:${port}`;
  const region = 'us-east-1';
  const credentials = { accessKeyId: 'AKIAMINIOMINIOMINIO0', secretAccessKey: 'the-secret-key-for-minio' };
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    MINIO_ROOT_USER: credentials.accessKeyId,
    MINIO_ROOT_PASSWORD: credentials.secretAccessKey,
    MINIO_SITE_REGION: region,
    MINIO_BROWSER: 'off',
    // It would otherwise ask its makers for a newer version.
    MINIO_UPDATE: 'off',
  };
  const server = await startServerProcess(
    [join(programs, 'minio'), 'server', '--address', `${LOOPBACK}:${port}`, join(folder, 'data')],
    { env },
    () => answers(`${url}/minio/health/cluster`),
  );

  const s3 = new S3Client({ endpoint: url, region, credentials: { ...credentials }, forcePathStyle: true });
  return {
    url,
    port,
    region,
    credentials,
    s3,
    async stop() {
      s3.destroy();
      await server.kill();
      await rm(folder, { recursive: true, force: true });
    },
  };
}

export type Minio = Awaited<ReturnType<typeof startMinio>>;
