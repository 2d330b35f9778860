package hookline

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
)

// channel is what the generated stubs call through. It adds the key and a deadline, and returns *Error.
type channel struct {
	conn    *grpc.ClientConn
	key     string
	timeout time.Duration
}

func (c *channel) Invoke(ctx context.Context, method string, request, response any, options ...grpc.CallOption) error {
	ctx, cancel := context.WithTimeout(c.authorize(ctx), c.timeout)
	defer cancel()
	return fromStatus(c.conn.Invoke(ctx, method, request, response, options...))
}

func (c *channel) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	opened, err := c.conn.NewStream(c.authorize(ctx), desc, method, options...)
	if err != nil {
		return nil, fromStatus(err)
	}
	return stream{opened}, nil
}

// authorize replaces any authorization that the context carries for another service.
func (c *channel) authorize(ctx context.Context) context.Context {
	inherited, _ := metadata.FromOutgoingContext(ctx)
	own := inherited.Copy()
	own.Set("authorization", "Bearer "+c.key)
	return metadata.NewOutgoingContext(ctx, own)
}

type stream struct{ grpc.ClientStream }

func (s stream) RecvMsg(message any) error { return fromStatus(s.ClientStream.RecvMsg(message)) }
