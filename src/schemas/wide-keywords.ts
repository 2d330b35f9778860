// To stop at the first error, Ajv nests the code for each of a keyword's subschemas inside that of the one before.
// The engine takes quadratic time to compile that, and then runs out of stack, so long lists are laid out flat.
import { _, type CodeKeywordDefinition, type KeywordCxt, Name } from 'ajv';
import type { AnyAjv } from './dialects.js';

const MAX_NESTED = 100;

type Code = CodeKeywordDefinition['code'];

/** Errors decide whether the schema holds, so going on past one changes only how much work is done. */
function checkAll(site: KeywordCxt, ajvCode: Code): void {
  site.ok = () => undefined;
  ajvCode(site);
}

function countMatches(site: KeywordCxt): void {
  const { gen, keyword } = site;
  const matches = gen.let('matches', 0);
  const valid = gen.name('valid');
  for (const schemaProp of (site.schema as unknown[]).keys()) {
    const branch = site.subschema({ keyword, schemaProp, compositeRule: true }, valid);
    gen.if(valid, () => {
      gen.code(_`${matches}++`);
      site.mergeEvaluated(branch, Name);
    });
  }
  // The error of oneOf quotes this parameter, which nothing here reads.
  site.setParams({ passing: matches });
  site.result(
    keyword === 'oneOf' ? _`${matches} === 1` : _`${matches} > 0`,
    () => site.reset(),
    () => site.error(true),
  );
}

const flatCode = { properties: checkAll, allOf: checkAll, anyOf: countMatches, oneOf: countMatches };

export function flattenWideKeywords(ajv: AnyAjv): void {
  for (const [keyword, flat] of Object.entries(flatCode)) {
    const definition = ajv.getKeyword(keyword) as CodeKeywordDefinition;
    const { code } = definition;
    definition.code = (site) =>
      Object.keys(site.schema as object).length > MAX_NESTED ? flat(site, code) : code(site);
  }
}
