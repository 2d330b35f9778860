import type { Destination, EndpointKind, Webhook } from '../rest/types.js';

export const kindNames: Record<EndpointKind, string> = {
  http: 'URL',
  pull: 'Pull endpoint',
  sqs: 'Amazon SQS queue',
  event_bridge: 'Amazon EventBridge bus',
  s3: 'S3 bucket',
  rabbitmq: 'RabbitMQ exchange',
};

function nameOfDestination({ sqs, eventBridge, s3, rabbitmq }: Destination): string | undefined {
  if (eventBridge) return `Bus ${eventBridge.eventBus} in ${eventBridge.region}`;
  if (s3) return [s3.endpoint || 's3:/', s3.bucket, s3.prefix].filter(Boolean).join('/');
  if (!rabbitmq) return sqs?.queueUrl;
  const { url, exchange, routingKey } = rabbitmq;
  return `${exchange ? `Exchange ${exchange}` : `Queue ${routingKey}`} at ${url}`;
}

/** Where an endpoint's messages go. A pull endpoint has no such place, so the end of its id tells it from others. */
export function nameOf({ id, url, pull, destination }: Pick<Webhook, 'id' | 'url' | 'pull' | 'destination'>) {
  if (pull) return `Pull endpoint ${id.slice(-6)}`;
  return (destination && nameOfDestination(destination)) ?? url;
}
