package hookline

import (
	"context"
	"errors"
	"math"
	"math/rand"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// channel is what the generated stubs call through. It adds the keys and a deadline, tries again, and returns *Error.
type channel struct {
	conn    *grpc.ClientConn
	key     string
	timeout time.Duration
	retries int
}

func (c *channel) Invoke(ctx context.Context, method string, request, response any, options ...grpc.CallOption) error {
	request, idempotencyKey, err := withKeys(method, request, options)
	if err != nil {
		return err
	}
	ctx = c.withMetadata(ctx, idempotencyKey)
	for retry := 0; ; retry++ {
		err := c.try(ctx, method, request, response, options)
		var failure *Error
		isPassing := errors.As(err, &failure) && (failure.Code == CodeUnavailable || failure.Code == CodeOverloaded)
		if !isPassing || retry >= c.retries {
			return err
		}
		select {
		case <-time.After(waitBefore(retry, failure.RetryAfter)):
		case <-ctx.Done():
			return c.explain(ctx, status.FromContextError(ctx.Err()).Err())
		}
	}
}

func (c *channel) try(ctx context.Context, method string, request, response any, options []grpc.CallOption) error {
	limited, cancel := context.WithTimeout(ctx, c.timeout+waitOf(request))
	defer cancel()
	err := c.conn.Invoke(limited, method, request, response, options...)
	// gRPC gives a request that it cannot encode the same code as a reset stream, and no retry would help it.
	if status.Code(err) == codes.Internal {
		if _, unfit := proto.Marshal(request.(proto.Message)); unfit != nil {
			return &Error{Code: CodeInternal, Message: unfit.Error(), status: status.Convert(err)}
		}
	}
	return c.explain(ctx, err)
}

func waitBefore(retry int, retryAfter time.Duration) time.Duration {
	backoff := math.Min(0.25*math.Pow(2, float64(retry)), 8)
	seconds := math.Max(backoff, retryAfter.Seconds()) * (1 + rand.Float64()/4)
	return time.Duration(seconds * float64(time.Second))
}

func (c *channel) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	opened, err := c.conn.NewStream(c.withMetadata(ctx, ""), desc, method, options...)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	return stream{opened, func(err error) error { return c.explain(ctx, err) }}, nil
}

// withMetadata replaces the keys that the context may carry for another service or another call.
func (c *channel) withMetadata(ctx context.Context, idempotencyKey string) context.Context {
	inherited, _ := metadata.FromOutgoingContext(ctx)
	own := inherited.Copy()
	own.Set("authorization", "Bearer "+c.key)
	delete(own, "idempotency-key")
	if idempotencyKey != "" {
		own.Set("idempotency-key", idempotencyKey)
	}
	return metadata.NewOutgoingContext(ctx, own)
}

func (c *channel) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	return fromStatus(err, errors.Is(ctx.Err(), context.Canceled) || c.conn.GetState() == connectivity.Shutdown)
}

type stream struct {
	grpc.ClientStream
	explain func(error) error
}

func (s stream) RecvMsg(message any) error { return s.explain(s.ClientStream.RecvMsg(message)) }
