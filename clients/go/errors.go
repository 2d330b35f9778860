package hookline

import (
	"context"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// A Code is the stable word for why a call failed.
type Code string

// The codes of an Error.
const (
	CodeValidationFailed    Code = "validation_failed"
	CodeUnauthenticated     Code = "unauthenticated"
	CodeForbidden           Code = "forbidden"
	CodeNotFound            Code = "not_found"
	CodeEndpointDisabled    Code = "endpoint_disabled"
	CodeEventCancelled      Code = "event_cancelled"
	CodeWrongState          Code = "wrong_state"
	CodeLimitReached        Code = "limit_reached"
	CodeIdempotencyConflict Code = "idempotency_conflict"
	CodeAlreadyExists       Code = "already_exists"
	CodeTooLarge            Code = "too_large"
	CodeOverloaded          Code = "overloaded"
	CodeUnavailable         Code = "unavailable"
	CodeCancelled           Code = "cancelled"
	CodeInternal            Code = "internal"
)

// Errors that gRPC itself raises carry no ErrorInfo.
var transportCodes = map[codes.Code]Code{
	codes.Unavailable:       CodeUnavailable,
	codes.DeadlineExceeded:  CodeUnavailable,
	codes.ResourceExhausted: CodeTooLarge,
	// A proxy that resets the call's stream causes one of these two.
	codes.Canceled: CodeUnavailable,
	codes.Internal: CodeUnavailable,
}

// A Detail is one field at fault, such as event_types[0].
type Detail struct{ Path, Message string }

// An Error is a call that Hookline refused, or that did not reach it.
type Error struct {
	Code    Code
	Message string
	Details []Detail
	// RetryAfter is how long the server asks the caller to wait before trying again.
	RetryAfter time.Duration

	status *status.Status
}

func (e *Error) Error() string { return "hookline: " + string(e.Code) + ": " + e.Message }

// GRPCStatus lets status.Code and status.FromError read the error.
func (e *Error) GRPCStatus() *status.Status { return e.status }

// Is matches context.Canceled and context.DeadlineExceeded when the call ended that way.
func (e *Error) Is(target error) bool {
	return (target == context.Canceled && e.Code == CodeCancelled) ||
		(target == context.DeadlineExceeded && e.status.Code() == codes.DeadlineExceeded)
}

// fromStatus leaves the io.EOF that ends a stream as it is. Only the caller's own doing counts as cancelled.
func fromStatus(err error, isEndedByCaller bool) error {
	s, isStatus := status.FromError(err)
	if !isStatus {
		return err
	}
	result := &Error{Code: CodeInternal, Message: s.Message(), status: s}
	if code, ok := transportCodes[s.Code()]; ok {
		result.Code = code
	}
	if isEndedByCaller && result.Code == CodeUnavailable {
		result.Code = CodeCancelled
	}
	for _, detail := range s.Details() {
		switch detail := detail.(type) {
		case *errdetails.ErrorInfo:
			result.Code = Code(strings.ToLower(detail.GetReason()))
		case *errdetails.RetryInfo:
			result.RetryAfter = detail.GetRetryDelay().AsDuration()
		case *errdetails.BadRequest:
			for _, fault := range detail.GetFieldViolations() {
				result.Details = append(result.Details, Detail{fault.GetField(), fault.GetDescription()})
			}
		}
	}
	return result
}
