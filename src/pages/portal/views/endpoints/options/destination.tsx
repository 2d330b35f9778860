import { useState } from 'preact/hooks';
import type { EndpointKind } from '../../../../shared/rest/types.js';
import { useSession } from '../../../../shared/state/session.js';
import { kindNames } from '../../../../shared/text/endpoint-name.js';
import { Button, Field, Select } from '../../../../shared/ui/controls.js';
import { Notice } from '../../../../shared/ui/notice.js';
import { AwsAccess } from './aws-access.js';
import { bindSecret } from './secret.js';
import type { OptionsProps } from './values.js';

/** The fields that say where an endpoint's messages go. The kind can be chosen only for a new endpoint. */
export function Place(props: OptionsProps) {
  const { destinationKinds } = useSession().caller;
  const { value: kind, onChange } = props.editor.bind('kind');
  const [isChoosing, setChoosing] = useState(kind !== 'http');
  const hasChoice = !props.webhook && kind !== 'pull' && destinationKinds.length > 0;
  const Fields = fieldsByKind[kind];

  return (
    <>
      {hasChoice && isChoosing && (
        <Select
          label="Send to"
          options={['http' as const, ...destinationKinds].map((each) => [each, kindNames[each]])}
          value={kind}
          onChange={(chosen) => onChange(chosen as EndpointKind)}
        />
      )}
      <Fields {...props} />
      {hasChoice && !isChoosing && (
        <div class="actions">
          <Button
            onClick={() => {
              setChoosing(true);
              onChange(destinationKinds[0] ?? kind);
            }}
          >
            Send to a queue or bucket instead
          </Button>
        </div>
      )}
    </>
  );
}

function Url({ editor }: OptionsProps) {
  return (
    <Field
      label="URL"
      inputMode="url"
      placeholder="https://example.com/webhooks"
      hint="A public https address that accepts POST requests."
      {...editor.bind('url')}
    />
  );
}

function Pulled({ webhook }: OptionsProps) {
  return (
    !webhook && (
      <Notice tone="neutral" title="A pull endpoint has no URL">
        You get a token with which your code fetches its messages.
      </Notice>
    )
  );
}

function Queue(props: OptionsProps) {
  return (
    <>
      <Field
        label="Queue URL"
        inputMode="url"
        placeholder="https://sqs.eu-west-1.amazonaws.com/123456789012/orders"
        hint="A standard or FIFO queue."
        {...props.editor.bind('destination.sqs.queueUrl')}
      />
      <AwsAccess {...props} member="sqs" permission="sqs:SendMessage on the queue" />
    </>
  );
}

function Bus(props: OptionsProps) {
  const { bind } = props.editor;
  return (
    <>
      <div class="columns">
        <Field label="Event bus" hint="Its name or ARN." {...bind('destination.eventBridge.eventBus')} />
        <Field label="Region" placeholder="eu-west-1" {...bind('destination.eventBridge.region')} />
      </div>
      <AwsAccess
        {...props}
        member="eventBridge"
        permission="events:PutEvents and events:DescribeEventBus on the bus"
      />
    </>
  );
}

function Bucket(props: OptionsProps) {
  const { bind } = props.editor;
  return (
    <>
      <div class="columns">
        <Field label="Bucket" {...bind('destination.s3.bucket')} />
        <Field label="Region" placeholder="eu-west-1" {...bind('destination.s3.region')} />
      </div>
      <Field
        label="Prefix (optional)"
        hint="Objects are named PREFIX/YYYY/MM/DD/ID.json."
        {...bind('destination.s3.prefix')}
      />
      <Field
        label="Address of a compatible store (optional)"
        inputMode="url"
        hint="Leave it empty for Amazon S3."
        {...bind('destination.s3.endpoint')}
      />
      <AwsAccess {...props} member="s3" permission="s3:PutObject under the prefix" />
    </>
  );
}

function Exchange(props: OptionsProps) {
  const { bind } = props.editor;
  return (
    <>
      <Field
        label="Broker URL"
        inputMode="url"
        placeholder="amqps://broker.example.com/vhost"
        {...bind('destination.rabbitmq.url')}
      />
      <div class="columns">
        <Field
          label="Exchange"
          hint="Without one, the routing key names a queue."
          {...bind('destination.rabbitmq.exchange')}
        />
        <Field
          label="Routing key (optional)"
          hint="By default the event’s type."
          {...bind('destination.rabbitmq.routingKey')}
        />
        <Field label="User name" {...bind('destination.rabbitmq.username')} />
        <Field label="Password" {...bindSecret(props, 'destination.rabbitmq.password')} />
      </div>
    </>
  );
}

const fieldsByKind = {
  http: Url,
  pull: Pulled,
  sqs: Queue,
  event_bridge: Bus,
  s3: Bucket,
  rabbitmq: Exchange,
};
