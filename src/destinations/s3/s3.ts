import { createHash } from 'node:crypto';
import type { Sender } from '../../egress/http/sender.js';
import type { Outcome } from '../../rules/delivery/outcome.js';
import { awsService } from '../aws/aws-service.js';
import type { CallAws } from '../aws/call.js';
import { outcomeOfError, type Wording } from '../aws/errors.js';
import type { Outgoing, Service, ServiceContext } from '../service-kind.js';
import { folderUrlOf, type S3Options } from './kind.js';

const OTHER_REGION = 'The bucket is in another region. Correct the region';

const WORDING: Wording = {
  service: 'S3',
  permission: 's3:PutObject under the prefix',
  advice: {
    NoSuchBucket: 'The bucket does not exist. Check its name',
    PermanentRedirect: OTHER_REGION,
    AuthorizationHeaderMalformed: OTHER_REGION,
    IllegalLocationConstraint: OTHER_REGION,
  },
  aboutMessage: {
    EntityTooLarge: 'The message is too large for the store',
    MetadataTooLarge: "The transform's headers are more than the 2 KB of metadata that S3 takes",
  },
};

export function createService(context: ServiceContext, sender: Sender): Service<S3Options> {
  const folderOf = (options: S3Options) => folderUrlOf(options, context.policy.awsEndpoints.S3);

  /** The key follows from the event, so another attempt writes the same object again. */
  async function put(
    options: S3Options,
    call: CallAws,
    { message, headers, body }: Outgoing,
  ): Promise<Outcome> {
    const { 'content-type': contentType = '', ...metadata } = headers;
    const day = message.head.timestamp.toISOString().slice(0, 10).replaceAll('-', '/');
    const answer = await call({
      service: 's3',
      region: options.region,
      method: 'PUT',
      url: `${folderOf(options)}/${day}/${headers['webhook-id']}.json`,
      headers: {
        'content-type': contentType,
        // A bucket with Object Lock takes nothing without it.
        'content-md5': createHash('md5').update(body).digest('base64'),
        ...Object.fromEntries(Object.entries(metadata).map(([name, value]) => [`x-amz-meta-${name}`, value])),
      },
      body,
    });
    if ('silence' in answer) return answer.silence;
    return 'refusal' in answer ? outcomeOfError(answer.refusal, WORDING) : { kind: 'delivered' };
  }

  return awsService(context, sender, {
    locate: (options) => ({ region: options.region, origin: new URL(folderOf(options)).origin }),
    open: ({ options }, call) =>
      Promise.resolve((messages) =>
        Promise.all(messages.map(async (message) => ({ outcome: await put(options, call, message) }))),
      ),
  });
}
