import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

// Azure's platform endpoint sits in public address space, yet answers only inside a virtual network.
const azurePlatform = '168.63.129.16';
const globalUnicast = ipaddr.IPv6.parseCIDR('2000::/3');
const nat64 = ipaddr.IPv6.parseCIDR('64:ff9b::/96');

/** Whether the text is a globally reachable unicast address, in dotted decimal or IPv6 notation. */
export function isPublicAddress(ip: string): boolean {
  if (isIP(ip) === 0 || ip.includes('%')) return false;
  const address = ipaddr.parse(ip);
  if (address instanceof ipaddr.IPv4) return address.range() === 'unicast' && ip !== azurePlatform;
  // A DNS64 network answers with the IPv4 address wrapped in this prefix.
  if (address.match(nat64)) return isPublicAddress(address.toByteArray().slice(12).join('.'));
  return address.match(globalUnicast) && address.range() === 'unicast';
}
