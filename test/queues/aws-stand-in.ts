// Stands in front of moto, for what moto cannot show: signatures, trust policies, throttling and entries that fail.
// `stand-in.test.ts` compares it with AWS's models, from which the SDK is generated.
import { createServer, type IncomingHttpHeaders } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { SQSClient } from '@aws-sdk/client-sqs';
import { listenOnLoopback } from '../support/ports.js';

export interface AwsCall {
  action: string;
  /** The queue's name, the bus, the bucket or the role. */
  resource: string;
  input: Record<string, never>;
  headers: IncomingHttpHeaders;
  body: Buffer;
  accessKeyId: string;
  /** The client's port, which tells its connections apart. */
  connection: number;
  /** Hands the call to moto. */
  forward(): Promise<Reply>;
}

export type Reply = { status: number; body: string; headers?: Record<string, string> };

/** Nothing leaves the call to moto. */
export type Script = (call: AwsCall) => Reply | undefined | Promise<Reply | undefined>;

export const json = (value: object, status = 200): Reply => ({ status, body: JSON.stringify(value) });

export const errors = {
  sqs: (code: string, status = 400) =>
    json({ __type: `com.amazonaws.sqs#${code}`, message: 'Words of AWS' }, status),
  events: (code: string, status = 400) => json({ __type: code, message: 'Words of AWS' }, status),
  s3: (code: string, status = 400): Reply => ({
    status,
    body: `<?xml version="1.0" encoding="UTF-8"?>\n<Error><Code>${code}</Code><Message>Words of AWS</Message></Error>`,
  }),
  sts: (code: string, status = 400): Reply => ({
    status,
    body: `<ErrorResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><Error><Type>Sender</Type><Code>${code}</Code><Message>Words of AWS</Message></Error></ErrorResponse>`,
  }),
};

/** A 200 in which the entries fail for which `codeOf` gives a code. */
export function entryResults(
  { action, input }: AwsCall,
  codeOf: (text: string) => string | undefined,
): Reply {
  if (action === 'PutEvents') {
    const codes = input.Entries.map(({ Detail }) => codeOf(Detail));
    const Entries = codes.map((ErrorCode) =>
      ErrorCode ? { ErrorCode, ErrorMessage: 'Words of AWS' } : { EventId: 'e' },
    );
    return json({ FailedEntryCount: codes.filter(Boolean).length, Entries });
  }
  const results = input.Entries.map(({ Id, MessageBody }) => ({ Id, Code: codeOf(MessageBody) }));
  return json({
    Successful: results
      .filter(({ Code }) => !Code)
      .map(({ Id }) => ({ Id, MessageId: 'm', MD5OfMessageBody: '' })),
    Failed: results.filter(({ Code }) => Code).map((each) => ({ ...each, SenderFault: false })),
  });
}

/** The codes for an unknown key and for a wrong signature. */
const REFUSALS = {
  sqs: ['InvalidClientTokenId', 'SignatureDoesNotMatch'],
  sts: ['InvalidClientTokenId', 'SignatureDoesNotMatch'],
  events: ['UnrecognizedClientException', 'InvalidSignatureException'],
  s3: ['InvalidAccessKeyId', 'SignatureDoesNotMatch'],
};

function read(service: string, path: string, headers: IncomingHttpHeaders, body: Buffer) {
  if (service === 's3') return { action: 'PutObject', resource: path.split('/')[1], input: { path } };
  const input =
    service === 'sts' ? Object.fromEntries(new URLSearchParams(String(body))) : JSON.parse(String(body));
  return {
    action: input.Action ?? String(headers['x-amz-target']).split('.')[1],
    resource:
      input.RoleArn ?? input.QueueUrl?.split('/').at(-1) ?? input.Name ?? input.Entries[0].EventBusName,
    input,
  };
}

export async function startAwsStandIn(moto: { url: string; credentials: { accessKeyId: string } }) {
  const calls: AwsCall[] = [];
  const scripts = new Map<string, Script>();
  const keys = new Map([[moto.credentials.accessKeyId, moto.credentials]]);
  keys.set(process.env.AWS_ACCESS_KEY_ID, {
    accessKeyId: process.env.AWS_ACCESS_KEY_ID,
    secretAccessKey: process.env.AWS_SECRET_ACCESS_KEY,
  });

  /** Signs the request again with the SDK's signer, which Hookline does not use. */
  async function isSigned(
    { method, url, headers },
    body: Buffer,
    credentials,
    region: string,
    signingService: string,
  ) {
    const names = /SignedHeaders=([^,]+)/.exec(headers.authorization)[1].split(';');
    const signer = await new SQSClient({
      region,
      credentials: { ...credentials },
      signingEscapePath: false,
    }).config.signer();
    signer.applyChecksum = false;
    const signed = await signer.sign(
      {
        method,
        path: url.split('?')[0],
        query: Object.fromEntries(new URLSearchParams(url.split('?')[1])),
        body,
        headers: Object.fromEntries(names.map((name) => [name, headers[name]])),
      },
      {
        signingService,
        signingDate: new Date(headers['x-amz-date'].replace(/(....)(..)(..T..)(..)/, '$1-$2-$3:$4:')),
      },
    );
    return signed.headers.authorization === headers.authorization;
  }

  async function forward({ method, url, headers }, body: Buffer): Promise<Reply> {
    const passed = Object.entries(headers).filter(([name]) =>
      /^(x-amz|content-type|authorization)/.test(name),
    );
    const answer = await fetch(moto.url + url, { method, headers: passed, body });
    return { status: answer.status, body: await answer.text() };
  }

  async function answer(request, body: Buffer): Promise<Reply> {
    const { url, headers, socket } = request;
    const [accessKeyId, , region, service] = /Credential=([^,]+)/.exec(headers.authorization)[1].split('/');
    const call = {
      ...read(service, url, headers, body),
      headers,
      body,
      accessKeyId,
      connection: socket.remotePort,
      forward: () => forward(request, body),
    };
    calls.push(call);
    const credentials = keys.get(accessKeyId);
    if (!credentials) return errors[service](REFUSALS[service][0], 403);
    if (!(await isSigned(request, body, credentials, region, service)))
      return errors[service](REFUSALS[service][1], 403);

    const reply = (await scripts.get(call.resource)?.(call)) ?? (await call.forward());
    const [newKeyId, secretAccessKey, sessionToken] = ['AccessKeyId', 'SecretAccessKey', 'SessionToken'].map(
      (name) => new RegExp(`<${name}>(.*)</${name}>`).exec(reply.body)?.[1],
    );
    if (newKeyId) keys.set(newKeyId, { accessKeyId: newKeyId, secretAccessKey, sessionToken });
    return reply;
  }

  const server = createServer(async (request, response) => {
    const { status, body, headers } = await answer(request, await buffer(request));
    response.writeHead(status, headers).end(body);
  });
  const port = await listenOnLoopback(server);

  return {
    url: `http://127.0.0.1:${port}`,
    script: (resource: string, script: Script) => void scripts.set(resource, script),
    callsTo: (resource: string) => calls.filter((call) => call.resource === resource),
    /** A role whose trust policy takes the external ids that `takes` does. */
    trust(roleArn: string, takes: (externalId?: string) => boolean) {
      scripts.set(roleArn, ({ input }) =>
        takes(input.ExternalId) ? undefined : errors.sts('AccessDenied', 403),
      );
    },
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
