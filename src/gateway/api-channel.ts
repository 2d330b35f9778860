import { Channel, connectivityState, type ChannelCredentials, type ChannelInterface } from '@grpc/grpc-js';

/**
 * A channel to the API that outlives a link gone silent. Pings end a connection that has stopped answering.
 * grpc-js would wait for ever on a new connection that never says a word, so then the channel itself is replaced.
 */
export function openApiChannel(
  address: string,
  credentials: ChannelCredentials,
  keepAliveMs: number,
): ChannelInterface {
  const open = () =>
    new Channel(address, credentials, {
      'grpc.max_receive_message_length': 16 * 1024 * 1024,
      'grpc.initial_reconnect_backoff_ms': 100,
      'grpc.max_reconnect_backoff_ms': 1_000,
      'grpc.keepalive_time_ms': keepAliveMs,
      'grpc.keepalive_timeout_ms': keepAliveMs,
      'grpc.keepalive_permit_without_calls': 1,
      // From the shared pool, a new channel would get the old one's stuck connection.
      'grpc.use_local_subchannel_pool': 1,
      // Keys must not travel through whatever `http_proxy` names.
      'grpc.enable_http_proxy': 0,
    });

  let channel = open();
  let wasConnecting = false;
  const watchdog = setInterval(() => {
    const state = channel.getConnectivityState(false);
    const isConnecting = state !== connectivityState.READY && state !== connectivityState.IDLE;
    if (isConnecting && wasConnecting) {
      channel.close();
      channel = open();
    }
    wasConnecting = isConnecting && !wasConnecting;
  }, keepAliveMs).unref();

  return {
    createCall: (...call) => channel.createCall(...call),
    getTarget: () => channel.getTarget(),
    getChannelzRef: () => channel.getChannelzRef(),
    getConnectivityState: (tryToConnect) => channel.getConnectivityState(tryToConnect),
    watchConnectivityState: (...watch) => channel.watchConnectivityState(...watch),
    close() {
      clearInterval(watchdog);
      channel.close();
    },
  };
}
