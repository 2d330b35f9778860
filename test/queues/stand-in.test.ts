// AWS's SDK is generated from AWS's published models, so what the SDK writes and reads is what the models say.
import * as events from '@aws-sdk/client-eventbridge';
import * as s3 from '@aws-sdk/client-s3';
import * as sqs from '@aws-sdk/client-sqs';
import * as sts from '@aws-sdk/client-sts';
import { afterAll, expect, test } from '@jest/globals';
import { entryResults, errors, startAwsStandIn } from './aws-stand-in.js';

const credentials = { accessKeyId: 'AKIASTANDIN', secretAccessKey: 'a secret' };
const standIn = await startAwsStandIn({ url: 'no call gets as far as moto', credentials });
afterAll(() => standIn.close());

function callsWith(keys) {
  const config = () => ({
    endpoint: standIn.url,
    region: 'eu-west-1',
    credentials: { ...keys },
    maxAttempts: 1,
  });
  const texts = ['{"n":0}', '{"n":1}'];
  return {
    sqs: () =>
      new sqs.SQSClient({ ...config(), md5: false }).send(
        new sqs.SendMessageBatchCommand({
          QueueUrl: `${standIn.url}/123456789012/sqs`,
          Entries: texts.map((MessageBody, place) => ({ Id: `${place}`, MessageBody })),
        }),
      ),
    events: () =>
      new events.EventBridgeClient(config()).send(
        new events.PutEventsCommand({ Entries: texts.map((Detail) => ({ EventBusName: 'events', Detail })) }),
      ),
    s3: () =>
      new s3.S3Client({ ...config(), forcePathStyle: true }).send(
        new s3.PutObjectCommand({ Bucket: 's3', Key: 'k', Body: 'b' }),
      ),
    sts: () =>
      new sts.STSClient(config()).send(new sts.AssumeRoleCommand({ RoleArn: 'sts', RoleSessionName: 's' })),
  };
}

const calls = callsWith(credentials);

test.each([
  ['sqs', sqs.QueueDoesNotExist],
  ['sqs', sqs.RequestThrottled],
  ['sqs', sqs.BatchRequestTooLong],
  ['sqs', sqs.KmsAccessDenied],
  ['events', events.InternalException],
  ['events', events.ResourceNotFoundException],
  ['s3', s3.InvalidRequest],
  ['sts', sts.RegionDisabledException],
])("an error of %s reads as the model's %p", async (service, modelled) => {
  standIn.script(service, () => errors[service](modelled.name));
  await expect(calls[service]()).rejects.toBeInstanceOf(modelled);
});

test("a failed entry reads as the model's", async () => {
  for (const service of ['sqs', 'events'])
    standIn.script(service, (call) =>
      entryResults(call, (text) => (text.includes('1') ? 'InternalFailure' : undefined)),
    );
  expect(await calls.sqs()).toMatchObject({
    Successful: [{ Id: '0' }],
    Failed: [{ Id: '1', Code: 'InternalFailure' }],
  });
  expect(await calls.events()).toMatchObject({
    FailedEntryCount: 1,
    Entries: [{ EventId: 'e' }, { ErrorCode: 'InternalFailure' }],
  });
});

test.each(['sqs', 'events', 's3', 'sts'])('%s refuses a wrong signature', async (service) => {
  const wrong = callsWith({ ...credentials, secretAccessKey: 'another' });
  await expect(wrong[service]()).rejects.toMatchObject({ name: expect.stringContaining('Signature') });
});
