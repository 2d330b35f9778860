"""Pull, transforms, credentials and links, against the real Hookline of `npm run test:languages`."""

import os
import unittest
from pathlib import Path

from hookline.client import Client
from hookline.errors import HooklineError
from hookline.gen import access_pb2 as access
from hookline.gen import webhook_pb2 as webhook
from hookline.verify import verify

TRANSFORM = "function transform({ data }) { return { body: `Paid by ${data.name}` } }"


class ReceiversTest(unittest.TestCase):
    def setUp(self) -> None:
        self.client = self.connect(os.environ["HOOKLINE_KEY"])

    def connect(self, key: str) -> Client:
        client = Client(os.environ["HOOKLINE_TEST_ADDRESS"], key)
        self.addCleanup(client.close)
        return client

    def test_a_transformed_message_is_pulled_verified_and_acknowledged(self) -> None:
        event = self.client.emit("pulled.python", {"name": "Zoë"}).event
        hooks = self.client.webhooks
        preview = webhook.PreviewTransformRequest(transform=TRANSFORM, event_id=event.id)
        self.assertEqual(hooks.PreviewTransform(preview).body, "Paid by Zoë")

        request = webhook.CreateWebhookRequest(pull=True, transform=TRANSFORM, event_types=[event.type])
        created = hooks.CreateWebhook(request)
        endpoint = created.webhook.id
        hooks.ReplayWebhook(webhook.ReplayWebhookRequest(id=endpoint, event_id=event.id, include_missed=True))
        rotated = hooks.RotateWebhookPullToken(webhook.RotateWebhookPullTokenRequest(id=endpoint))
        self.assertRaisesRegex(HooklineError, "^unauthenticated", self.connect(created.pull_token).pull)
        self.assertRaisesRegex(ValueError, "pull token", self.client.pull)

        consumer = self.connect(rotated.pull_token + "\n")
        (message,) = consumer.pull(wait_seconds=30)
        self.assertEqual(verify(message.body, message.headers, created.secret), event.id)
        self.assertEqual((message.body.decode(), consumer.ack(message)), ("Paid by Zoë", 1))

    def test_credentials_read_back_without_their_secrets(self) -> None:
        folder = Path(os.environ["HOOKLINE_TEST_CERTIFICATES"])
        certificate, key = [(folder / name).read_text() for name in ("cert.pem", "key.pem")]
        request = webhook.CreateWebhookRequest(
            url="https://hooks.example.com/in",
            disabled=True,
            auth=webhook.Auth(basic=webhook.BasicAuth(username="acme", password="hush")),
            tls=webhook.Tls(client_certificate=certificate, client_key=key),
            success_codes=[409],
        )
        created = self.client.webhooks.CreateWebhook(request).webhook
        self.assertEqual(
            (created.auth.basic.username, created.auth.basic.password, created.tls.client_key),
            ("acme", "[redacted]", "[redacted]"),
        )
        self.assertEqual(list(created.success_codes), [409])

    def test_a_console_link_works_until_all_are_ended(self) -> None:
        admin = self.connect(os.environ["HOOKLINE_ADMIN_KEY"]).access
        link = admin.CreateConsoleLink(access.CreateConsoleLinkRequest(actor="On call"))
        console = self.connect(link.url.partition("#")[2]).access
        self.assertEqual(console.GetCaller(access.GetCallerRequest()).caller.actor, "On call")
        admin.DeleteConsoleLinks(access.DeleteConsoleLinksRequest())
        with self.assertRaisesRegex(HooklineError, "^unauthenticated"):
            console.GetCaller(access.GetCallerRequest())
