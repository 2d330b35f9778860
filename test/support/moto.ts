import { execFile } from 'node:child_process';
import { rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { S3Client } from '@aws-sdk/client-s3';
import { SQSClient } from '@aws-sdk/client-sqs';
import { STSClient } from '@aws-sdk/client-sts';
import { installTool } from '../../src/app/embedded/tool-cache.js';
import { LOOPBACK, reservePort } from './ports.js';
import { answers, startServerProcess } from './server-process.js';

const VERSION = '5.1.22';
/** A package that is named by its address is installed without its dependencies. */
const PACKAGE = `https://conda.anaconda.org/conda-forge/noarch/moto-${VERSION}-pyhd8ed1ab_0.conda`;
/** What moto needs for these four services. The rest is not built for arm64, where moto would then need an emulator. */
const DEPENDENCIES = [
  'python',
  'boto3',
  'cryptography',
  'flask',
  'flask-cors',
  'jinja2',
  'jsonpath-ng',
  'python-dateutil',
  'requests',
  'responses',
  'xmltodict',
];

async function install(folder: string) {
  const options = ['--yes', '--quiet', '--prefix', folder, '--override-channels', '--channel', 'conda-forge'];
  const micromamba = (...args: string[]) => promisify(execFile)('micromamba', [...args, ...options]);
  // micromamba insists on making the folder itself.
  await rmdir(folder);
  await micromamba('create', ...DEPENDENCIES);
  await micromamba('install', PACKAGE);
}

/** conda-forge's moto on loopback: an AWS in memory, which checks no signature and no permission. */
export async function startMoto() {
  const name = `moto-${VERSION}`;
  const folder = await installTool(name, install);
  const port = await reservePort();
  const url = `http://${LOOPBACK}:${port}`;
  const server = await startServerProcess(
    [join(folder, 'bin/python'), '-m', 'moto.server', '--host', LOOPBACK, '--port', String(port)],
    { env: { AWS_EC2_METADATA_DISABLED: 'true' } },
    () => answers(`${url}/moto-api/data.json`),
  );

  const region = 'us-east-1';
  const credentials = { accessKeyId: 'AKIAMOTOMOTOMOTOMOTO', secretAccessKey: 'the-secret-key-for-moto' };
  // A client adds a member to the object that it is given.
  const config = { endpoint: url, region, credentials: { ...credentials } };
  const clients = {
    sqs: new SQSClient(config),
    s3: new S3Client({ ...config, forcePathStyle: true }),
    eventBridge: new EventBridgeClient(config),
    sts: new STSClient(config),
  };
  return {
    url,
    port,
    pid: server.pid,
    region,
    accountId: '123456789012',
    credentials,
    /** Points the SDK of another process here. */
    env: {
      AWS_EC2_METADATA_DISABLED: 'true',
      AWS_ENDPOINT_URL: url,
      AWS_REGION: region,
      AWS_ACCESS_KEY_ID: credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    },
    ...clients,
    log: server.output,
    async stop() {
      for (const client of Object.values(clients)) client.destroy();
      await server.kill();
    },
  };
}

export type Moto = Awaited<ReturnType<typeof startMoto>>;
