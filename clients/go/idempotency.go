package hookline

import (
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"regexp"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"hookline/gen/hooklinev1"
)

type keyOption struct {
	grpc.EmptyCallOption
	key string
}

// IdempotencyKey makes your own repeats of a call that makes or changes something harmless for a day.
// Without it each call gets a new key, which covers the client's retries. An emit has a field for its key.
func IdempotencyKey(key string) grpc.CallOption { return keyOption{key: key} }

var (
	idempotencyKeyPattern = regexp.MustCompile(`^[!-~]([ -~]{0,253}[!-~])?$`)
	// The contract names every read Get or List, and nothing else. The other three keep no answer to repeat.
	keylessMethods    = regexp.MustCompile(`^(Get|List|PreviewTransform|PullMessages|AckMessages)`)
	errIdempotencyKey = errors.New("hookline: an idempotency key is 1 to 255 printable ASCII characters, with no space at an end")
	errKeyOnEmit      = errors.New("hookline: an emit takes its key in the field IdempotencyKey, not as an option")
)

// withKeys makes a call safe to repeat. It returns the request to send, and the key for the metadata if one belongs there.
func withKeys(method string, request any, options []grpc.CallOption) (any, string, error) {
	given, err := givenKey(options)
	if err != nil {
		return nil, "", err
	}
	if eventsOf(request) != nil {
		if given != "" {
			return nil, "", errKeyOnEmit
		}
		keyed, err := withEventKeys(request.(proto.Message))
		return keyed, "", err
	}
	if given != "" || keylessMethods.MatchString(path.Base(method)) {
		return request, given, nil
	}
	key, err := newKey()
	return request, key, err
}

func givenKey(options []grpc.CallOption) (key string, err error) {
	for _, option := range options {
		if given, ok := option.(keyOption); ok {
			if !idempotencyKeyPattern.MatchString(given.key) {
				return "", errIdempotencyKey
			}
			key = given.key
		}
	}
	return key, nil
}

// eventsOf is nil unless the request is an emit.
func eventsOf(request any) []*hooklinev1.EmitEventRequest {
	switch request := request.(type) {
	case *hooklinev1.EmitEventRequest:
		return []*hooklinev1.EmitEventRequest{request}
	case *hooklinev1.BatchEmitEventsRequest:
		return append([]*hooklinev1.EmitEventRequest{}, request.GetEvents()...)
	}
	return nil
}

// withEventKeys fills in a copy, since keys in the caller's own request would make its next emit a duplicate.
func withEventKeys(request proto.Message) (keyed proto.Message, err error) {
	keyed = proto.Clone(request)
	for _, event := range eventsOf(keyed) {
		if event != nil && event.IdempotencyKey == "" {
			if event.IdempotencyKey, err = newKey(); err != nil {
				return nil, err
			}
		}
	}
	return keyed, nil
}

// newKey sorts by time. Such keys land side by side in the server's index, which makes them cheaper to store.
func newKey() (string, error) {
	random := make([]byte, 10)
	_, err := rand.Read(random)
	return fmt.Sprintf("%012x%x", time.Now().UnixMilli(), random), err
}
