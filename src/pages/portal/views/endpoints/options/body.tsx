import { Field, Select } from '../../../../shared/ui/controls.js';
import { Fold } from '../../../../shared/ui/fold.js';
import { type OptionsProps, takes, type Values } from './values.js';

const formats: [Values['format'], string][] = [
  ['envelope', 'The event, with its ID, type and data'],
  ['cloudevents', 'A CloudEvent, version 1.0'],
  ['raw', 'The event’s data alone'],
];

export function Body({ editor: { bind, draft }, webhook }: OptionsProps) {
  const { kind, format, batch } = draft.values;
  const takesBatches = takes(kind, 'batch');
  return (
    <Fold
      title={takesBatches ? 'Format and batches' : 'Format'}
      fields={['format', 'batch']}
      isSet={format !== 'envelope' || (takesBatches && batch.maxEvents !== '')}
    >
      {webhook?.transform !== undefined ? (
        <p class="hint">
          A transform makes this endpoint’s bodies, one event at a time. Remove it to choose here.
        </p>
      ) : (
        <>
          <Select
            label="Format"
            options={formats.filter(([each]) => each !== 'raw' || !webhook?.thin)}
            value={format}
            onChange={(chosen) => bind('format').onChange(chosen as typeof format)}
          />
          {takesBatches && (
            <div class="columns">
              <Field
                label="Events in a batch"
                inputMode="numeric"
                hint={`At most: 2 to 1,000, as ${kind === 's3' ? 'JSON Lines' : 'a JSON array'}. Empty means no batches.`}
                warning={
                  format === 'raw' && batch.maxEvents
                    ? 'The data alone cannot be sent in batches.'
                    : undefined
                }
                {...bind('batch.maxEvents')}
              />
              <Field
                label="Longest wait in milliseconds"
                inputMode="numeric"
                placeholder="1,000"
                hint="For a batch to fill. Up to 60,000."
                {...bind('batch.maxWaitMs')}
              />
            </div>
          )}
        </>
      )}
    </Fold>
  );
}
