import {
  defaultTextMapGetter,
  defaultTextMapSetter,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';
import { W3CTraceContextPropagator } from '@opentelemetry/core';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';
import type { Tracing } from './tracing.js';

const kinds = { server: SpanKind.SERVER, client: SpanKind.CLIENT };

/** Exports spans over OTLP/HTTP. The SDK reads the other standard OTEL_ settings itself. */
export function otlpTracing(url: string): Tracing {
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ 'service.name': 'hookline' }).merge(
      detectResources({ detectors: [envDetector] }),
    ),
    spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter({ url }))],
  });
  const tracer = provider.getTracer('hookline');
  const propagator = new W3CTraceContextPropagator();
  return {
    start(name, kind, parent) {
      const context = propagator.extract(ROOT_CONTEXT, { traceparent: parent }, defaultTextMapGetter);
      const span = tracer.startSpan(name, { kind: kinds[kind] }, context);
      const carrier: { traceparent?: string } = {};
      propagator.inject(trace.setSpan(context, span), carrier, defaultTextMapSetter);
      return {
        traceparent: carrier.traceparent,
        end(attributes, failed) {
          if (failed) span.setStatus({ code: SpanStatusCode.ERROR });
          span.setAttributes(attributes).end();
        },
      };
    },
    close: () => provider.shutdown(),
  };
}
