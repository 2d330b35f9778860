// Against a real Hookline, behind proxies that reset the stream of each first try in place of its answer.

package hookline

import (
	"context"
	"errors"
	"strings"
	"testing"

	"hookline/gen/hooklinev1"
)

func lossyClient(t *testing.T, resetCode string, options ...Option) *Client {
	return connect(t, setting(t, "HOOKLINE_TEST_RESET_"+resetCode), setting(t, "HOOKLINE_KEY"), options...)
}

func TestAnEmitWhoseStreamIsResetIsStoredOnce(t *testing.T) {
	for _, resetCode := range []string{"INTERNAL_ERROR", "CANCEL"} {
		client := lossyClient(t, resetCode)
		emitted, err := client.Emit(ctx, Event{Type: "lost", Data: struct{}{}})
		equal(t, []any{resetCode, err, emitted.GetDuplicate()}, []any{resetCode, nil, true})
	}
}

func TestAResetIsNotTheCallersCancellation(t *testing.T) {
	_, err := lossyClient(t, "CANCEL", WithRetries(0)).Emit(ctx, Event{Type: "lost", Data: struct{}{}})
	equal(t, []any{failure(t, err).Code, errors.Is(err, context.Canceled)}, []any{CodeUnavailable, false})
}

func TestAnEndpointWhoseAnswerIsLostIsMadeOnce(t *testing.T) {
	webhooks := lossyClient(t, "INTERNAL_ERROR").Webhooks
	url := "http://127.0.0.1:" + setting(t, "HOOKLINE_TEST_RECEIVER_PORT") + "/lost"
	created := must(webhooks.CreateWebhook(ctx, &hooklinev1.CreateWebhookRequest{Url: url, EventTypes: []string{"never"}}))
	var ids []string
	for _, webhook := range must(webhooks.ListWebhooks(ctx, &hooklinev1.ListWebhooksRequest{})).Webhooks {
		if webhook.Url == url {
			ids = append(ids, webhook.Id)
		}
	}
	equal(t, ids, []string{created.Webhook.Id})
	equal(t, strings.HasPrefix(created.Secret, "whsec_"), true)
}
