import type { ComponentChildren } from 'preact';
import type { RequestError } from '../rest/request.js';
import { Icon } from './icon.js';

export type Tone = 'good' | 'warn' | 'bad' | 'neutral';

const icons = { good: 'check', warn: 'alert', bad: 'alert', neutral: 'info' } as const;

interface Props {
  tone: Tone;
  title: string;
  action?: ComponentChildren;
  children?: ComponentChildren;
}

export function Notice({ tone, title, action, children }: Props) {
  return (
    <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon name={icons[tone]} />
      <div class="notice-text">
        <strong>{title}</strong>
        {children && <p>{children}</p>}
      </div>
      {action}
    </div>
  );
}

export function Failure({ title, error }: { title: string; error?: RequestError }) {
  return error ? (
    <Notice tone="bad" title={title}>
      {error.message}
    </Notice>
  ) : null;
}
