const AWS_HOST = /(?:^|\.)sqs(?:-fips)?\.([a-z\d-]+)\.(?:vpce\.)?(?:amazonaws\.com(?:\.cn)?|api\.aws)$/;

export interface QueueUrl {
  url: string;
  origin: string;
  name: string;
  isFifo: boolean;
  /** Absent where the host is not AWS's, as that of a compatible server is not. */
  region: string | undefined;
}

export function readQueueUrl(flag: string, text: string): QueueUrl {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const name = url && /^\/(?:[^/]+\/)+([\w-]+(?:\.fifo)?)$/.exec(url.pathname)?.[1];
  if (!url || !name || !/^https?:$/.test(url.protocol) || url.href !== url.origin + url.pathname)
    throw new Error(
      `${flag}: must be the URL of an SQS queue, such as https://sqs.eu-west-1.amazonaws.com/123456789012/events`,
    );
  const region = AWS_HOST.exec(url.hostname)?.[1];
  return { url: url.href, origin: url.origin, name, isFifo: name.endsWith('.fifo'), region };
}
