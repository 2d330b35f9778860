// Against a real Hookline, which `npm run test:languages` starts.

package hookline

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"hookline/gen/hooklinev1"
	"hookline/verify"
)

func setting(t *testing.T, name string) string {
	value := os.Getenv(name)
	if value == "" {
		t.Fatalf("%s is not set; run these tests with `npm run test:languages`", name)
	}
	return value
}

func realClient(t *testing.T) *Client {
	return connect(t, setting(t, "HOOKLINE_TEST_ADDRESS"), setting(t, "HOOKLINE_KEY")+"\n")
}

type delivery struct {
	body   []byte
	header http.Header
}

func (d delivery) data() string {
	_, data, _ := strings.Cut(string(d.body), `"data":`)
	return strings.TrimSuffix(data, "}")
}

func receive(t *testing.T, address string) <-chan delivery {
	received := make(chan delivery, 10)
	server := &http.Server{Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		received <- delivery{must(io.ReadAll(r.Body)), r.Header}
	})}
	go server.Serve(must(net.Listen("tcp", address)))
	t.Cleanup(func() { server.Shutdown(ctx) })
	return received
}

func TestRegisterEmitAndVerify(t *testing.T) {
	client, address := realClient(t), "127.0.0.1:"+setting(t, "HOOKLINE_TEST_RECEIVER_PORT")
	received := receive(t, address)
	request := &hooklinev1.CreateWebhookRequest{Url: "http://" + address + "/hook", EventTypes: []string{"invoice.*"}}
	created := must(client.Webhooks.CreateWebhook(ctx, request))
	secret := created.Secret

	data := map[string]any{"id": int64(1152921506151679042), "note": "<café>"}
	emitted := must(client.Emit(ctx, Event{Type: "invoice.paid", Data: data}))
	first := <-received
	equal(t, must(verify.Webhook(first.body, first.header, secret)), emitted.Event.Id)
	equal(t, first.data(), `{"id":1152921506151679042,"note":"<café>"}`)
	_, err := verify.Webhook(append(first.body, ' '), first.header, secret)
	equal(t, err, verify.ErrWrongSignature)

	must(client.Emit(ctx, Event{Type: "invoice.paid", Data: json.RawMessage(`{ "total": 1.10 }`)}))
	equal(t, (<-received).data(), `{ "total": 1.10 }`)

	for rotations := 0; rotations < 4; rotations++ {
		must(client.Webhooks.RotateWebhookSecret(ctx, &hooklinev1.RotateWebhookSecretRequest{Id: created.Webhook.Id}))
	}
	must(client.Webhooks.TestWebhook(ctx, &hooklinev1.TestWebhookRequest{Id: created.Webhook.Id}))
	test := <-received
	equal(t, len(strings.Fields(test.header.Get("webhook-signature"))), 5)
	testID := must(verify.Webhook(test.body, test.header, secret))
	equal(t, []bool{verify.IsTest(testID), verify.IsTest(emitted.Event.Id)}, []bool{true, false})

	must(client.Events.CancelEvent(ctx, &hooklinev1.CancelEventRequest{Id: emitted.Event.Id}))
	replay := &hooklinev1.ReplayWebhookRequest{Id: created.Webhook.Id, EventId: &emitted.Event.Id}
	_, err = client.Webhooks.ReplayWebhook(ctx, replay)
	equal(t, failure(t, err).Code, CodeEventCancelled)

	fates := must(client.Events.ListEventDeliveries(ctx, &hooklinev1.ListEventDeliveriesRequest{Id: emitted.Event.Id}))
	_, err = client.Webhooks.RetryDelivery(ctx, &hooklinev1.RetryDeliveryRequest{Id: fates.Deliveries[0].Id})
	equal(t, failure(t, err).Code, CodeWrongState)
}

func TestAnEventTakesChannelsAndATimeToBeDelivered(t *testing.T) {
	channels, tomorrow := []string{"eu", "shop:1"}, time.Now().Add(24*time.Hour).Truncate(time.Second)
	event := must(realClient(t).Emit(ctx, Event{Type: "trial.ended", Data: 1, Channels: channels, DeliverAt: tomorrow})).Event
	equal(t, event.Channels, channels)
	equal(t, event.DeliverAt.Seconds, tomorrow.Unix())
}

func TestAnOperationFindsEventsByTheirTags(t *testing.T) {
	client, tag := realClient(t), "user:go"
	for _, tags := range [][]string{{tag, "order:1"}, {"order:1"}} {
		equal(t, must(client.Emit(ctx, Event{Type: "order.placed", Data: struct{}{}, Tags: tags})).Event.Tags, tags)
	}
	operation := must(client.Control.CreateOperation(ctx, &hooklinev1.CreateOperationRequest{
		Action: hooklinev1.OperationAction_OPERATION_ACTION_ERASE,
		Filter: &hooklinev1.OperationFilter{Tag: &tag},
		DryRun: true,
	})).Operation
	for operation.Matched == nil {
		operation = must(client.Control.GetOperation(ctx, &hooklinev1.GetOperationRequest{Id: operation.Id})).Operation
	}
	equal(t, operation.GetMatched(), uint32(1))
}

func TestAnIdempotencyKeyGivesOneEvent(t *testing.T) {
	client, event := realClient(t), Event{Type: "order.placed", Data: struct{}{}, IdempotencyKey: "go"}
	first, second := must(client.Emit(ctx, event)), must(client.Emit(ctx, event))
	equal(t, []any{second.Event.Id, second.Duplicate}, []any{first.Event.Id, true})

	event.Data = map[string]int{"other": 1}
	_, err := client.Emit(ctx, event)
	equal(t, failure(t, err).Code, CodeIdempotencyConflict)
}

func TestARefusalNamesTheField(t *testing.T) {
	_, err := realClient(t).Emit(ctx, Event{Type: "not a type", Data: struct{}{}})
	equal(t, failure(t, err).Code, CodeValidationFailed)
	equal(t, failure(t, err).Details[0].Path, "type")
}

func TestAStreamFollowsEvents(t *testing.T) {
	client := realClient(t)
	events := must(client.Events.StreamEvents(ctx, &hooklinev1.StreamEventsRequest{EventTypes: []string{"followed"}}))
	message := must(events.Recv())
	emitted := must(client.Emit(ctx, Event{Type: "followed", Data: struct{}{}}))
	for message.Event == nil {
		message = must(events.Recv())
	}
	equal(t, message.Event.Id, emitted.Event.Id)
}

func TestAWrongKeyIsRefusedOnCallsAndStreams(t *testing.T) {
	stranger := connect(t, setting(t, "HOOKLINE_TEST_ADDRESS"), "hk_wrong")
	_, err := stranger.Emit(ctx, Event{Type: "order.placed", Data: struct{}{}})
	equal(t, failure(t, err).Code, CodeUnauthenticated)
	_, err = must(stranger.Events.StreamEvents(ctx, &hooklinev1.StreamEventsRequest{})).Recv()
	equal(t, failure(t, err).Code, CodeUnauthenticated)
}

func TestAnExchangeIsRegisteredAndItsPasswordHidden(t *testing.T) {
	url := "amqps://127.0.0.1:" + setting(t, "HOOKLINE_TEST_RECEIVER_PORT")
	exchange := &hooklinev1.RabbitmqDestination{Url: url, Username: "shop", Password: "secret", Exchange: "events"}
	request := &hooklinev1.CreateWebhookRequest{Disabled: true, Destination: &hooklinev1.Destination{Rabbitmq: exchange}}
	webhook := must(realClient(t).Webhooks.CreateWebhook(ctx, request)).Webhook
	equal(t, webhook.Kind, hooklinev1.EndpointKind_ENDPOINT_KIND_RABBITMQ)
	equal(t, webhook.Destination.Rabbitmq.Password, "[redacted]")
}

func TestAnOperatorWithoutTheDataRestoresAnOrg(t *testing.T) {
	address := setting(t, "HOOKLINE_TEST_ADDRESS")
	admin := connect(t, address, setting(t, "HOOKLINE_ADMIN_KEY"))
	orgID := must(admin.Access.CreateOrg(ctx, &hooklinev1.CreateOrgRequest{})).Org.Id
	eventID := must(admin.Emit(ctx, Event{OrgID: orgID, Type: "account.opened", Data: "DE02"})).Event.Id
	key := must(admin.Access.CreateKey(ctx, &hooklinev1.CreateKeyRequest{Scopes: []string{"admin"}, HideData: true}))
	must(admin.Access.DeleteOrg(ctx, &hooklinev1.DeleteOrgRequest{Id: orgID}))

	operator := connect(t, address, key.Token)
	must(operator.Access.RestoreOrg(ctx, &hooklinev1.RestoreOrgRequest{Id: orgID}))
	event := must(operator.Events.GetEvent(ctx, &hooklinev1.GetEventRequest{OrgId: orgID, Id: eventID})).Event
	equal(t, []bool{event.GetDataHidden(), strings.Contains(event.String(), "DE02")}, []bool{true, false})
}
