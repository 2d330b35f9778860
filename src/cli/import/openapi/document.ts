import { LosslessNumber, parse } from 'lossless-json';
import { parseDocument, visit } from 'yaml';
import type { Values } from '../../../contract/option-values.js';
import { cleanJson } from '../../input/text.js';
import { isObject } from '../values.js';

/** YAML also writes numbers as `0x1F`, `+1`, `007`, `.5` and `1.`. */
function asJsonNumber(source: string): string {
  if (/^0[xo]/.test(source)) return BigInt(source).toString();
  const [, sign, whole, fraction, exponent = ''] = /^([-+]?)0*(\d*)\.?(\d*)(e[-+]?\d+)?$/i.exec(source) ?? [];
  if (sign === undefined) throw new Error(`JSON cannot carry the number ${source}`);
  return `${sign.replace('+', '')}${whole || '0'}${fraction ? `.${fraction}` : ''}${exponent}`;
}

function parseYaml(text: string): unknown {
  const document = parseDocument(text.replace(/\r\n?/g, '\n'), { merge: true, schema: 'core' });
  const [error] = document.errors;
  if (error) throw new Error(`Not valid YAML: ${error.message.replace(/:?\n.*/s, '')}`);
  visit(document, {
    Scalar(role, node) {
      if (role !== 'key' && typeof node.value === 'number')
        node.value = new LosslessNumber(asJsonNumber(node.source ?? ''));
    },
  });
  return document.toJS();
}

/** JSON or YAML, with every digit of its numbers. */
export function parseOpenApi(text: string): Values {
  const document = text.trimStart().startsWith('{') ? parse(cleanJson(text)) : parseYaml(text);
  if (!isObject(document)) throw new Error('This is not an OpenAPI document');
  return document;
}

export function targetOf(document: Values, reference: string): unknown {
  if (!reference.startsWith('#/'))
    throw new Error(`$ref ${reference} leads out of the document; bundle it first`);
  let target: unknown = document;
  for (const step of decodeURIComponent(reference).split('/').slice(1)) {
    const name = step.replaceAll('~1', '/').replaceAll('~0', '~');
    if (typeof target !== 'object' || target === null || !Object.hasOwn(target, name))
      throw new Error(`$ref ${reference} leads nowhere`);
    target = (target as Values)[name];
  }
  return target;
}

/** The object that stands here or that is referred to. Empty if there is none. */
export function resolved(document: Values, value: unknown, followed: string[] = []): Values {
  if (!isObject(value)) return {};
  const { $ref, ...own } = value;
  if (typeof $ref !== 'string') return value;
  if (followed.includes($ref)) throw new Error(`$ref ${$ref} leads to itself`);
  return { ...resolved(document, targetOf(document, $ref), [...followed, $ref]), ...own };
}
