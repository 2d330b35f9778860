"""Against a real Hookline, behind proxies that reset the stream of each first try in place of its answer."""

import os
import unittest

from hookline.client import Client
from hookline.gen.event_pb2 import BatchEmitEventsRequest, EmitEventRequest
from hookline.gen.webhook_pb2 import CreateWebhookRequest, ListWebhooksRequest


class LostAnswerTest(unittest.TestCase):
    def connect(self, reset_code: str) -> Client:
        client = Client(os.environ[f"HOOKLINE_TEST_RESET_{reset_code}"], os.environ["HOOKLINE_KEY"])
        self.addCleanup(client.close)
        return client

    def test_an_emit_is_stored_once(self) -> None:
        for reset_code in ["INTERNAL_ERROR", "CANCEL"]:
            with self.subTest(reset_code):
                client = self.connect(reset_code)
                self.assertTrue(client.emit("lost", {}).duplicate)
                batch = BatchEmitEventsRequest(events=[EmitEventRequest(type="lost", data_json="{}")])
                self.assertTrue(client.events.BatchEmitEvents(batch).results[0].duplicate)

    def test_an_endpoint_is_made_once(self) -> None:
        webhooks = self.connect("CANCEL").webhooks
        url = f"http://127.0.0.1:{os.environ['HOOKLINE_TEST_RECEIVER_PORT']}/lost"
        created = webhooks.CreateWebhook(CreateWebhookRequest(url=url, event_types=["never"]))
        listed = webhooks.ListWebhooks(ListWebhooksRequest()).webhooks
        self.assertEqual([each.id for each in listed if each.url == url], [created.webhook.id])
        self.assertRegex(created.secret, "^whsec_")
