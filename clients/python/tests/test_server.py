"""Against a real Hookline, which `npm run test:languages` starts."""

import os
import subprocess
import sys
import threading
import unittest
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from http.client import HTTPMessage
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue

from hookline.client import Client
from hookline.errors import HooklineError
from hookline.events import Event
from hookline.gen import access_pb2, control_pb2, delivery_pb2, destination_pb2, event_pb2, webhook_pb2
from hookline.gen.control_pb2 import OPERATION_ACTION_ERASE, CreateOperationRequest, GetOperationRequest
from hookline.gen.event_pb2 import CancelEventRequest, GetEventRequest, StreamEventsRequest
from hookline.gen.webhook_pb2 import CreateWebhookRequest, ReplayWebhookRequest, TestWebhookRequest
from hookline.receiver import receive
from hookline.verify import VerificationError, is_test, verify

received: Queue[tuple[bytes, HTTPMessage]] = Queue()

# For a process of its own, since gRPC cannot fork while it has a server or a stream open.
FORKING = """
import os, signal, time
from hookline.client import Client

client = Client(os.environ["HOOKLINE_TEST_ADDRESS"], os.environ["HOOKLINE_KEY"], retries=0)
print(client.emit("before", {}).event.type, flush=True)
time.sleep(1)  # grpcio 1.51 can hang in a fork that comes straight after a call.
if os.fork() == 0:
    signal.alarm(30)
    with client:
        print(client.emit("child", {}).event.type)
else:
    os.wait()
    print(client.emit("parent", {}).event.type)
"""


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        self.send_response_only(204)
        self.end_headers()
        received.put((body, self.headers))  # type: ignore[arg-type]


class ServerTest(unittest.TestCase):
    def setUp(self) -> None:
        self.client = Client(os.environ["HOOKLINE_TEST_ADDRESS"], os.environ["HOOKLINE_KEY"] + "\n")
        self.addCleanup(self.client.close)

    def start_receiver(self) -> str:
        port = int(os.environ["HOOKLINE_TEST_RECEIVER_PORT"])
        receiver = ThreadingHTTPServer(("127.0.0.1", port), Receiver)
        threading.Thread(target=receiver.serve_forever).start()
        self.addCleanup(receiver.server_close)
        self.addCleanup(receiver.shutdown)
        return f"http://127.0.0.1:{port}"

    def test_register_emit_and_verify(self) -> None:
        request = CreateWebhookRequest(url=f"{self.start_receiver()}/hook", event_types=["invoice.*"])
        created = self.client.webhooks.CreateWebhook(request)
        secret = created.secret

        emitted = self.client.emit("invoice.paid", {"id": 2**70 + 1, "note": "café"})
        body, headers = received.get(timeout=60)
        self.assertEqual(verify(body, headers, secret), emitted.event.id)
        self.assertIn('"data":{"id":1180591620717411303425,"note":"café"}}', body.decode())
        self.assertRaises(VerificationError, verify, body + b" ", headers, secret)

        self.client.emit_json("invoice.paid", '{ "total": 1.10 }')
        self.assertIn(b'"data":{ "total": 1.10 }}', received.get(timeout=60)[0])

        self.client.webhooks.TestWebhook(TestWebhookRequest(id=created.webhook.id))
        test_id = verify(*received.get(timeout=60), secret)
        self.assertEqual((is_test(test_id), is_test(emitted.event.id)), (True, False))

        self.client.events.CancelEvent(CancelEventRequest(id=emitted.event.id))
        replay = ReplayWebhookRequest(id=created.webhook.id, event_id=emitted.event.id)
        self.assertRaisesRegex(HooklineError, "^event_cancelled", self.client.webhooks.ReplayWebhook, replay)

    def test_a_batch_of_cloud_events_is_read(self) -> None:
        request = CreateWebhookRequest(
            url=f"{self.start_receiver()}/batches",
            event_types=["batched"],
            format=webhook_pb2.BODY_FORMAT_CLOUDEVENTS,
            ordered_by_key=True,
            batch=webhook_pb2.Batch(max_events=2, max_wait_ms=0),
        )
        secret = self.client.webhooks.CreateWebhook(request).secret
        emitted = self.client.emit("batched", 2**70 + 1, ordering_key="x").event
        events: list[Event] = []
        self.assertEqual(receive(*received.get(timeout=60), secret, events.append).status, 200)
        self.assertEqual([(e.id, e.ordering_key, e.data) for e in events], [(emitted.id, "x", 2**70 + 1)])

    def test_a_delivery_is_skipped(self) -> None:
        self.client.webhooks.CreateWebhook(CreateWebhookRequest(pull=True, event_types=["skipped"]))
        request = event_pb2.ListEventDeliveriesRequest(id=self.client.emit("skipped", {}).event.id)
        (waiting,) = self.client.events.ListEventDeliveries(request).deliveries
        skipped = self.client.webhooks.SkipDelivery(webhook_pb2.SkipDeliveryRequest(id=waiting.id)).delivery
        self.assertEqual(skipped.status, delivery_pb2.DELIVERY_STATUS_FAILED)

    def test_an_org_has_settings_and_usage(self) -> None:
        with Client(os.environ["HOOKLINE_TEST_ADDRESS"], os.environ["HOOKLINE_ADMIN_KEY"]) as admin:
            settings = access_pb2.OrgSettings(max_endpoints=50, retention="30d")
            org = admin.access.CreateOrg(access_pb2.CreateOrgRequest(settings=settings)).org
            change = access_pb2.UpdateOrgRequest(id=org.id)
            change.update_mask.paths.append("settings.retention")
            left = admin.access.UpdateOrg(change).org.settings
            self.assertEqual(left, access_pb2.OrgSettings(max_endpoints=50))

            admin.emit("counted", 1234, org_id=org.id)
            days = admin.control.ListUsage(control_pb2.ListUsageRequest(org_id=org.id)).days
            self.assertEqual((days[0].events, days[0].bytes), (1, 4))

    def test_an_operation_finds_events_by_their_tags(self) -> None:
        for tags in (["user:python", "order:1"], ["order:1"]):
            self.assertEqual(list(self.client.emit("order.placed", {}, tags=tags).event.tags), tags)
        request = CreateOperationRequest(action=OPERATION_ACTION_ERASE, dry_run=True)
        request.filter.tag = "user:python"
        operation = self.client.control.CreateOperation(request).operation
        while not operation.HasField("matched"):
            operation = self.client.control.GetOperation(GetOperationRequest(id=operation.id)).operation
        self.assertEqual(operation.matched, 1)

    def test_an_event_takes_channels_and_a_time_to_be_delivered(self) -> None:
        tomorrow = datetime.now(timezone(timedelta(hours=2))) + timedelta(days=1)
        event = self.client.emit("trial.ended", {}, channels=["eu", "shop:1"], deliver_at=tomorrow).event
        self.assertEqual(list(event.channels), ["eu", "shop:1"])
        self.assertEqual(event.deliver_at.seconds, int(tomorrow.timestamp()))
        with self.assertRaisesRegex(ValueError, "deliver_at needs a time zone"):
            self.client.emit("trial.ended", {}, deliver_at=datetime.now())

    def test_a_decimal_is_sent_as_a_number_with_every_digit(self) -> None:
        data = {"totals": [Decimal("1234567890123456.78"), Decimal("20.00"), Decimal("-1E+3")], "note": "1.0"}
        request = GetEventRequest(id=self.client.emit("priced", data).event.id)
        self.assertEqual(
            self.client.events.GetEvent(request).event.data_json,
            '{"totals":[1234567890123456.78,20.00,-1E+3],"note":"1.0"}',
        )
        self.assertRaisesRegex(ValueError, "NaN", self.client.emit, "priced", Decimal("NaN"))
        self.assertRaisesRegex(TypeError, "set", self.client.emit, "priced", {1})

    def test_a_client_works_in_a_forked_child_and_goes_on_in_the_parent(self) -> None:
        printed = subprocess.check_output([sys.executable, "-c", FORKING], text=True, timeout=90)
        self.assertEqual(printed.split(), ["before", "child", "parent"])

    def test_a_string_is_not_taken_for_a_list(self) -> None:
        self.assertRaisesRegex(TypeError, "list of strings", self.client.emit, "a", {}, channels="eu")
        self.assertRaisesRegex(TypeError, "list of strings", self.client.emit, "a", {}, tags="user:1")

    def test_an_idempotency_key_gives_one_event(self) -> None:
        first, second = [self.client.emit("order.placed", {}, idempotency_key="python") for _ in range(2)]
        self.assertEqual((second.event.id, second.duplicate), (first.event.id, True))
        with self.assertRaises(HooklineError) as caught:
            self.client.emit("order.placed", {"other": 1}, idempotency_key="python")
        self.assertEqual(caught.exception.code, "idempotency_conflict")

    def test_a_refusal_names_the_field(self) -> None:
        with self.assertRaises(HooklineError) as caught:
            self.client.emit("not a type", {})
        self.assertEqual(caught.exception.code, "validation_failed")
        self.assertEqual([detail.path for detail in caught.exception.details], ["type"])

    def test_a_stream_follows_events(self) -> None:
        stream = self.client.events.StreamEvents(StreamEventsRequest(event_types=["followed"]), timeout=60)
        next(stream)
        emitted = self.client.emit("followed", {})
        self.assertEqual(next(each.event.id for each in stream if each.HasField("event")), emitted.event.id)

    def test_an_exchange_is_registered_and_its_password_hidden(self) -> None:
        url = f"amqps://127.0.0.1:{os.environ['HOOKLINE_TEST_RECEIVER_PORT']}"
        exchange = destination_pb2.RabbitmqDestination(url=url, username="a", password="b", exchange="events")
        request = CreateWebhookRequest(
            destination=destination_pb2.Destination(rabbitmq=exchange), disabled=True
        )
        webhook = self.client.webhooks.CreateWebhook(request).webhook
        self.assertEqual(webhook.kind, destination_pb2.ENDPOINT_KIND_RABBITMQ)
        self.assertEqual(webhook.destination.rabbitmq.password, "[redacted]")

    def test_an_operator_without_the_data_restores_an_org(self) -> None:
        address = os.environ["HOOKLINE_TEST_ADDRESS"]
        with Client(address, os.environ["HOOKLINE_ADMIN_KEY"]) as admin:
            org_id = admin.access.CreateOrg(access_pb2.CreateOrgRequest()).org.id
            event_id = admin.emit("account.opened", {"iban": "DE02"}, org_id=org_id).event.id
            request = access_pb2.CreateKeyRequest(scopes=["admin"], hide_data=True)
            token = admin.access.CreateKey(request).token
            admin.access.DeleteOrg(access_pb2.DeleteOrgRequest(id=org_id))
        with Client(address, token) as operator:
            operator.access.RestoreOrg(access_pb2.RestoreOrgRequest(id=org_id))
            event = operator.events.GetEvent(GetEventRequest(org_id=org_id, id=event_id)).event
        self.assertTrue(event.data_hidden)
        self.assertNotIn("DE02", str(event))

    def test_a_wrong_key_is_refused_on_calls_and_streams(self) -> None:
        with Client(os.environ["HOOKLINE_TEST_ADDRESS"], "hk_wrong") as stranger:
            with self.assertRaisesRegex(HooklineError, "^unauthenticated"):
                stranger.emit("order.placed", {})
            with self.assertRaisesRegex(HooklineError, "^unauthenticated"):
                next(stranger.events.StreamEvents(StreamEventsRequest()))
