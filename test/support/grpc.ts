import { Client, credentials, Metadata, type ChannelCredentials } from '@grpc/grpc-js';
import { fromServiceError } from '../../clients/typescript/src/errors.js';
import * as access from '../../clients/typescript/src/gen/hookline/v1/access.js';
import * as control from '../../clients/typescript/src/gen/hookline/v1/control.js';
import * as event from '../../clients/typescript/src/gen/hookline/v1/event.js';
import * as webhook from '../../clients/typescript/src/gen/hookline/v1/webhook.js';

const generated = { ...access, ...control, ...event, ...webhook };
const definitions = {
  ...access.AccessServiceService,
  ...control.ControlServiceService,
  ...event.EventServiceService,
  ...webhook.WebhookServiceService,
};

/** Calls RPCs by name on the bare stubs. A failure is a HooklineError with the gRPC `status` added. */
export function connectGrpc(
  address: string,
  channel: ChannelCredentials = credentials.createInsecure(),
  options = {},
) {
  const client = new Client(address, channel, options);

  function prepare(token: string | undefined, name: string, fields: object, metadata = new Metadata()) {
    const { path, requestSerialize, responseDeserialize } = definitions[name];
    if (token) metadata.set('authorization', `Bearer ${token}`);
    const request = Buffer.isBuffer(fields)
      ? fields
      : requestSerialize(generated[`${path.split('/')[2]}Request`].create(fields));
    return [path, (bytes: Buffer) => bytes, responseDeserialize, request, metadata] as const;
  }

  const explain = (error) => Object.assign(fromServiceError(error), { status: error.code });

  return {
    call: (token: string | undefined, name: string, fields: object = {}, metadata?: Metadata) =>
      new Promise<ReturnType<typeof JSON.parse>>((resolve, reject) => {
        client.makeUnaryRequest(...prepare(token, name, fields, metadata), (error, response) =>
          error ? reject(explain(error)) : resolve(response),
        );
      }),

    /** Reads only when asked for the next message. */
    stream(token: string | undefined, name: string, fields: object = {}) {
      const stream = client.makeServerStreamRequest(...prepare(token, name, fields));
      stream.on('error', () => undefined);
      const messages = stream[Symbol.asyncIterator]();
      const next = () =>
        messages.next().then(
          ({ value }) => value,
          (error) => Promise.reject(explain(error)),
        );
      return {
        next,
        /** Skips messages up to the first that has this field. */
        async nextWith(field: string) {
          for (;;) {
            const message = await next();
            if (message[field]) return message;
          }
        },
        cancel: () => stream.cancel(),
      };
    },

    close: () => client.close(),
  };
}
