import { ServerInterceptingCall, type ServerInterceptor } from '@grpc/grpc-js';
import { Refusal } from '../rules/errors.js';
import { toStatus } from './status.js';

/** Ends a call whose request has not arrived whole in time. grpc-js would keep what it has of it for ever. */
export function requestDeadline(milliseconds: number): ServerInterceptor {
  return (method, call) => {
    // Reflection, whose requests keep coming.
    if (method.requestStream) return new ServerInterceptingCall(call);
    const timer = setTimeout(() => {
      call.sendStatus(toStatus(new Refusal('validation_failed', 'The request took too long to arrive')));
    }, milliseconds);
    return new ServerInterceptingCall(call, {
      start: (next) =>
        next({
          onReceiveHalfClose(pass) {
            clearTimeout(timer);
            pass();
          },
          onCancel: () => clearTimeout(timer),
        }),
    });
  };
}
