import { Choice, Field } from '../../../../shared/ui/controls.js';
import { Fold } from '../../../../shared/ui/fold.js';
import type { OptionsProps } from './values.js';

const orders = [
  { label: 'In any order', ordered: false, orderedByKey: false },
  {
    label: 'In order for each key',
    hint: 'Events that share an ordering key go one after another. A retry holds back only its own key.',
    ordered: false,
    orderedByKey: true,
  },
  {
    label: 'One at a time, in order',
    hint: 'A delivery that is being retried holds back all those behind it.',
    ordered: true,
    orderedByKey: false,
  },
];

export function Pace({ editor: { bind, draft, update } }: OptionsProps) {
  const { values } = draft;
  const isPushed = values.kind !== 'pull';
  const limits = ['maxConcurrency', 'rateLimit', 'timeoutSeconds'] as const;
  return (
    <Fold
      title={isPushed ? 'Order and limits' : 'Order'}
      fields={[...limits]}
      isSet={values.ordered || values.orderedByKey || (isPushed && limits.some((name) => values[name]))}
    >
      <fieldset>
        <legend>Order</legend>
        {orders.map(({ ordered, orderedByKey, ...words }) => (
          <Choice
            key={words.label}
            group="order"
            {...words}
            checked={values.ordered === ordered && values.orderedByKey === orderedByKey}
            onChange={() =>
              update((latest) => latest.set('ordered', ordered).set('orderedByKey', orderedByKey))
            }
          />
        ))}
      </fieldset>
      {isPushed && (
        <div class="columns">
          <Field
            label="Requests at once"
            inputMode="numeric"
            hint="At most. Up to 1,000."
            {...bind('maxConcurrency')}
          />
          <Field
            label="Requests a second"
            inputMode="numeric"
            hint="At most. Up to 10,000."
            {...bind('rateLimit')}
          />
          <Field
            label="Timeout in seconds"
            inputMode="numeric"
            placeholder="10"
            hint="How long we wait in silence. Up to 30."
            {...bind('timeoutSeconds')}
          />
        </div>
      )}
    </Fold>
  );
}
