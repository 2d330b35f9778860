import { readFile } from 'node:fs/promises';
import { stringifyJson } from '../../../../clients/typescript/src/json.js';
import type { Values } from '../../../contract/option-values.js';
import { decodeText } from '../../input/text.js';
import type { Entry, Reading, Source } from '../items.js';
import { parseOpenApi, resolved } from './document.js';
import { selfContained } from './schema.js';

const METHODS = ['post', 'put', 'patch', 'get', 'delete'];

const jsonText = (value: unknown) => (value === undefined ? undefined : stringifyJson(value));

function exampleOf(document: Values, media: Values): unknown {
  const [named] = Object.values(resolved(document, media.examples));
  const { example, examples } = resolved(document, media.schema);
  const listed: unknown = Array.isArray(examples) ? examples[0] : undefined;
  return media.example ?? resolved(document, named).value ?? example ?? listed;
}

function readWebhook(document: Values, name: string, webhook: unknown): Reading {
  const pathItem = resolved(document, webhook);
  const [method, ...otherMethods] = METHODS.filter((each) => each in pathItem);
  if (!method) return { problem: 'It has no operation, such as "post"' };
  const operation = resolved(document, pathItem[method]);
  const body = resolved(document, operation.requestBody);
  const content = Object.entries(resolved(document, body.content));
  const json = content.find(([mediaType]) => /[/+]json\b/i.test(mediaType));
  const media = resolved(document, json?.[1]);
  const texts = [
    operation.description,
    operation.summary,
    pathItem.description,
    pathItem.summary,
    body.description,
  ];
  const settings = {
    description: texts.find((text): text is string => typeof text === 'string' && text.trim() !== '')?.trim(),
    schema: jsonText(selfContained(document, media.schema)),
    example: jsonText(exampleOf(document, media)),
  };
  const remarks = otherMethods.map((other) => `Only its "${method}" was read, and not its "${other}"`);
  if (!json && content.length > 0) remarks.push('Its body is not JSON, so it gets no schema');
  return { item: { kind: 'eventType', name, settings }, remarks };
}

export async function openApiSource(path: string, signal: AbortSignal): Promise<Source> {
  const document = parseOpenApi(decodeText(await readFile(path, { signal })));
  const webhooks = {
    ...resolved(document, document['x-webhooks']),
    ...resolved(document, document.webhooks),
  };
  const entries = Object.entries(webhooks).map(([name, webhook]): Entry => {
    const place = `webhook ${name}`;
    try {
      return { place, ...readWebhook(document, name, webhook) };
    } catch (error) {
      return { place, problem: (error as Error).message };
    }
  });
  if (entries.length === 0) throw new Error('The document has nothing under "webhooks" or "x-webhooks".');
  return { entries, kinds: ['eventType'], total: entries.length, isForeign: true, updatesEventTypes: true };
}
