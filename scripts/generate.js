// Writes everything that is derived from the contract.
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { buildDescriptorSet } from './generate/descriptors.js';
import { printValidateProto } from './generate/validate-proto.js';

mkdirSync('proto/gen/buf/validate', { recursive: true });
writeFileSync('proto/gen/buf/validate/validate.proto', printValidateProto());
writeFileSync('proto/gen/hookline.binpb', buildDescriptorSet());
execFileSync('node_modules/.bin/buf', ['generate'], { stdio: 'inherit' });
