package hookline

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"time"

	"hookline/gen/hooklinev1"
)

// A Message is what a request to a pull endpoint would have held. verify.Webhook takes its Body and Header.
type Message struct {
	Receipt string
	Header  http.Header
	Body    []byte
}

// PullOptions say how much to pull, and how long to wait for it.
type PullOptions struct {
	// Max is the most messages to return: 10 by default, 250 at most.
	Max uint32
	// WaitSeconds is how long to wait if none is due: 30 at most.
	WaitSeconds uint32
}

var (
	pullTokenPattern = regexp.MustCompile(`^hkq_([0-9A-Z]{26})_`)
	errNoPullToken   = errors.New("hookline: the key must be an endpoint's pull token, which starts with hkq_")
)

// Pull takes due messages, with a pull token as the client's key. Acknowledge each within a minute.
func (c *Client) Pull(ctx context.Context, options PullOptions) ([]Message, error) {
	if c.pullsFrom == "" {
		return nil, errNoPullToken
	}
	request := &hooklinev1.PullMessagesRequest{Id: c.pullsFrom, Max: options.Max, WaitSeconds: options.WaitSeconds}
	response, err := c.Webhooks.PullMessages(ctx, request)
	if err != nil {
		return nil, err
	}
	var messages []Message
	for _, pulled := range response.Messages {
		header := http.Header{}
		for name, value := range pulled.Headers {
			header.Set(name, value)
		}
		messages = append(messages, Message{Receipt: pulled.Receipt, Header: header, Body: []byte(pulled.Body)})
	}
	return messages, nil
}

// Ack returns how many of the messages are now delivered.
func (c *Client) Ack(ctx context.Context, messages ...Message) (int, error) {
	if c.pullsFrom == "" {
		return 0, errNoPullToken
	}
	request := &hooklinev1.AckMessagesRequest{Id: c.pullsFrom}
	for _, message := range messages {
		request.Receipts = append(request.Receipts, message.Receipt)
	}
	response, err := c.Webhooks.AckMessages(ctx, request)
	return int(response.GetAcknowledged()), err
}

// endpointOfPullToken is empty for any other key.
func endpointOfPullToken(key string) string {
	if match := pullTokenPattern.FindStringSubmatch(key); match != nil {
		return "wh_" + match[1]
	}
	return ""
}

// waitOf is how long a request asks the server to wait.
func waitOf(request any) time.Duration {
	pull, _ := request.(*hooklinev1.PullMessagesRequest)
	return time.Duration(pull.GetWaitSeconds()) * time.Second
}
