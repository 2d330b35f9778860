package hookline

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	mathrand "math/rand"
	"strings"
	"time"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"hookline/gen/hooklinev1"
)

// An Event is something to emit.
type Event struct {
	// Type is a dotted name such as invoice.paid.
	Type string
	// Data goes through encoding/json, so int64, *big.Int and json.Number keep every digit.
	// A json.RawMessage is delivered byte for byte.
	Data any
	// OrgID is needed with a service key or the admin key.
	OrgID string
	// IdempotencyKey is generated when empty.
	IdempotencyKey string
	// Timestamp is when it happened. Zero means now.
	Timestamp time.Time
}

// Emit stores an event, trying again while Hookline is unavailable or overloaded.
// Every try carries the same idempotency key, so a lost answer cannot make a second event.
func (c *Client) Emit(ctx context.Context, event Event) (*hooklinev1.EmitEventResponse, error) {
	request, err := event.request()
	if err != nil {
		return nil, err
	}
	for retry := 0; ; retry++ {
		response, err := c.Events.EmitEvent(ctx, request)
		var failure *Error
		isPassing := errors.As(err, &failure) && (failure.Code == CodeUnavailable || failure.Code == CodeOverloaded)
		if !isPassing || retry >= c.retries {
			return response, err
		}
		select {
		case <-time.After(waitBefore(retry, failure.RetryAfter)):
		case <-ctx.Done():
			return nil, fromStatus(status.FromContextError(ctx.Err()).Err())
		}
	}
}

func waitBefore(retry int, retryAfter time.Duration) time.Duration {
	backoff := math.Min(0.25*math.Pow(2, float64(retry)), 8)
	seconds := math.Max(backoff, retryAfter.Seconds()) * (1 + mathrand.Float64()/4)
	return time.Duration(seconds * float64(time.Second))
}

func (e Event) request() (*hooklinev1.EmitEventRequest, error) {
	text, err := encodeData(e.Data)
	if err != nil {
		return nil, fmt.Errorf("hookline: encoding the event's data: %w", err)
	}
	request := &hooklinev1.EmitEventRequest{
		OrgId:          e.OrgID,
		Type:           e.Type,
		Payload:        &hooklinev1.EmitEventRequest_DataJson{DataJson: text},
		IdempotencyKey: e.IdempotencyKey,
	}
	if !e.Timestamp.IsZero() {
		request.Timestamp = timestamppb.New(e.Timestamp)
	}
	if request.IdempotencyKey == "" {
		random := make([]byte, 16)
		if _, err := rand.Read(random); err != nil {
			return nil, err
		}
		request.IdempotencyKey = hex.EncodeToString(random)
	}
	return request, nil
}

func encodeData(data any) (string, error) {
	switch data := data.(type) {
	case json.RawMessage:
		return string(data), nil
	case []byte:
		return "", errors.New("a []byte would be sent as base64; pass JSON text as json.RawMessage")
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(data)
	return strings.TrimSuffix(text.String(), "\n"), err
}
