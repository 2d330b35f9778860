import { formatCount } from '../../../../shared/text/format.js';
import { Time } from '../../../../shared/ui/time.js';
import { certificatesIn } from '../../../text/certificates.js';

const mostShown = 5;

export function CertificateList({ pem }: { pem: string }) {
  const certificates = certificatesIn(pem);
  if (certificates.length === 0) return null;
  return (
    <ul>
      {certificates.slice(0, mostShown).map(({ name, expiresAt }, index) => {
        const hasExpired = Date.parse(expiresAt) <= Date.now();
        return (
          <li key={index} class={hasExpired ? 'field-error' : undefined}>
            <bdi>{name || 'No name'}</bdi>, {hasExpired ? 'expired' : 'expires'}{' '}
            <Time value={expiresAt} precision="minute" />
          </li>
        );
      })}
      {certificates.length > mostShown && <li>and {formatCount(certificates.length - mostShown)} more</li>}
    </ul>
  );
}
