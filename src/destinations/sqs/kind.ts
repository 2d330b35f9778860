import { invalid } from '../../rules/errors.js';
import { missingSecret, originOf, readCredentials, REGION } from '../aws/options.js';
import type { OptionsOf, ServiceKind } from '../service-kind.js';

export type SqsOptions = OptionsOf<'sqs'>;

const QUEUE_URL = new RegExp(
  `^https://sqs\\.(${REGION.source})\\.[a-z.]+(/\\d{12}/[\\w-]{1,80}(?:\\.fifo)?)/?$`,
);

export const regionOf = ({ queueUrl }: SqsOptions) => QUEUE_URL.exec(queueUrl)?.[1] as string;

function readQueueUrl(typed: string): string {
  const [whole, region = '', path = ''] = QUEUE_URL.exec(typed.trim()) ?? [];
  const queueUrl = originOf('sqs', region) + path;
  if (!whole?.startsWith(queueUrl))
    throw invalid(
      'queue_url',
      "must be the queue's URL in AWS's own form, such as https://sqs.eu-west-1.amazonaws.com/123456789012/orders",
    );
  return queueUrl;
}

export const sqs: ServiceKind<SqsOptions> = {
  takes: ['signatures'],
  mostPerCall: 10,
  read: ({ queueUrl, credentials }) => ({
    queueUrl: readQueueUrl(queueUrl),
    credentials: readCredentials(credentials),
  }),
  missingSecret,
  urlOf: ({ queueUrl }) => queueUrl,
  load: () => import('./sqs.js'),
};
