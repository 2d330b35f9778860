// Pull, transforms, credentials and links, against the real Hookline of `npm run test:languages`.

package hookline

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hookline/gen/hooklinev1"
	"hookline/verify"
)

func TestATransformedMessageIsPulledVerifiedAndAcknowledged(t *testing.T) {
	client, address := realClient(t), setting(t, "HOOKLINE_TEST_ADDRESS")
	transform := "function transform({ data }) { return { body: `Paid by ${data.name}` } }"
	event := must(client.Emit(ctx, Event{Type: "pulled.go", Data: map[string]string{"name": "Zoë"}})).Event
	preview := must(client.Webhooks.PreviewTransform(ctx, &hooklinev1.PreviewTransformRequest{Transform: transform, EventId: event.Id}))
	equal(t, preview.GetBody(), "Paid by Zoë")

	request := &hooklinev1.CreateWebhookRequest{Pull: true, Transform: transform, EventTypes: []string{event.Type}}
	created := must(client.Webhooks.CreateWebhook(ctx, request))
	id := created.Webhook.Id
	must(client.Webhooks.ReplayWebhook(ctx, &hooklinev1.ReplayWebhookRequest{Id: id, EventId: &event.Id, IncludeMissed: true}))
	rotated := must(client.Webhooks.RotateWebhookPullToken(ctx, &hooklinev1.RotateWebhookPullTokenRequest{Id: id}))
	_, err := connect(t, address, created.GetPullToken()).Pull(ctx, PullOptions{})
	equal(t, failure(t, err).Code, CodeUnauthenticated)
	_, err = client.Pull(ctx, PullOptions{})
	equal(t, err, errNoPullToken)

	consumer := connect(t, address, rotated.PullToken+"\n")
	messages := must(consumer.Pull(ctx, PullOptions{WaitSeconds: 30}))
	equal(t, must(verify.Webhook(messages[0].Body, messages[0].Header, created.Secret)), event.Id)
	equal(t, []any{string(messages[0].Body), must(consumer.Ack(ctx, messages...))}, []any{"Paid by Zoë", 1})
}

func TestCredentialsReadBackWithoutTheirSecrets(t *testing.T) {
	pem := func(name string) string {
		return string(must(os.ReadFile(filepath.Join(setting(t, "HOOKLINE_TEST_CERTIFICATES"), name))))
	}
	created := must(realClient(t).Webhooks.CreateWebhook(ctx, &hooklinev1.CreateWebhookRequest{
		Url:          "https://hooks.example.com/in",
		Disabled:     true,
		Auth:         &hooklinev1.Auth{Basic: &hooklinev1.BasicAuth{Username: "acme", Password: "hush"}},
		Tls:          &hooklinev1.Tls{ClientCertificate: pem("cert.pem"), ClientKey: pem("key.pem")},
		SuccessCodes: []uint32{409},
	})).Webhook
	basic := created.Auth.Basic
	equal(t, []string{basic.Username, basic.Password, created.Tls.ClientKey}, []string{"acme", "[redacted]", "[redacted]"})
	equal(t, created.SuccessCodes, []uint32{409})
}

func TestAConsoleLinkWorksUntilAllAreEnded(t *testing.T) {
	address := setting(t, "HOOKLINE_TEST_ADDRESS")
	admin := connect(t, address, setting(t, "HOOKLINE_ADMIN_KEY")).Access
	link := must(admin.CreateConsoleLink(ctx, &hooklinev1.CreateConsoleLinkRequest{Actor: "On call"}))
	_, token, _ := strings.Cut(link.Url, "#")
	console := connect(t, address, token).Access
	equal(t, must(console.GetCaller(ctx, &hooklinev1.GetCallerRequest{})).Caller.GetActor(), "On call")
	must(admin.DeleteConsoleLinks(ctx, &hooklinev1.DeleteConsoleLinksRequest{}))
	_, err := console.GetCaller(ctx, &hooklinev1.GetCallerRequest{})
	equal(t, failure(t, err).Code, CodeUnauthenticated)
}
