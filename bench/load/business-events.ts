// Events as a shop or a payment service would emit them: fixed names, recurring words, and random ids and amounts.
import { createHash } from 'node:crypto';

const FIRST_NAMES = 'Ana Ben Chloe Dmitri Elif Farid Grace Hiro Ines Jonas Kavya Liam Mei Noor Omar Priya';
const LAST_NAMES =
  'Alvarez Brown Chen Dubois Eriksen Fischer Gupta Haddad Ito Jones Kowalski Lopez Meyer Novak';
const CITIES = 'Austin Berlin Chicago Denver Dublin Leeds Lisbon Lyon Madrid Osaka Oslo Perth Toronto Turin';
const GOODS = 'backpack blanket bottle candle charger headphones jacket kettle lamp mug notebook shirt socks';
const QUALITIES =
  'black blue classic compact cotton green large leather organic premium recycled small steel';

/** The same values for the same seed. */
function diceFor(seed: string) {
  let [pool, used, refills] = [Buffer.alloc(0), 0, 0];
  function bytes(count: number): Buffer {
    if (used + count > pool.length)
      [pool, used] = [
        createHash('shake128', { outputLength: 512 }).update(`${seed} ${refills++}`).digest(),
        0,
      ];
    return pool.subarray(used, (used += count));
  }
  const below = (limit: number) => bytes(4).readUInt32BE() % limit;
  const word = (words: string) => words.split(' ')[below(words.split(' ').length)]!;
  const seconds = () => 1_790_000_000 + below(2_000_000);
  return {
    below,
    word,
    seconds,
    time: () => new Date(seconds() * 1000 + below(1000)).toISOString(),
    id: (prefix: string, length = 18) => `${prefix}_${bytes(length).toString('base64url')}`,
    uuid: () =>
      bytes(16)
        .toString('hex')
        .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
  };
}

type Dice = ReturnType<typeof diceFor>;

function address({ below, word }: Dice) {
  return {
    line1: `${1 + below(400)} ${word(LAST_NAMES)} ${word('Street Road Avenue Lane')}`,
    line2: null,
    city: word(CITIES),
    postal_code: `${10_000 + below(89_999)}`,
    country: word('US US US DE GB FR CA JP'),
  };
}

function customer(dice: Dice) {
  const { below, word, id, time } = dice;
  const [first, last] = [word(FIRST_NAMES), word(LAST_NAMES)];
  return {
    id: id('cus', 10),
    name: `${first} ${last}`,
    email: `${first}.${last}${below(100)}@${word('example.com example.org mail.example')}`.toLowerCase(),
    phone: `+1${2_000_000_000 + below(2_000_000_000)}`,
    address: address(dice),
    email_verified: below(10) > 0,
    locale: word('en-US en-US en-GB de-DE fr-FR'),
    created_at: time(),
    updated_at: time(),
  };
}

function item({ below, word, uuid }: Dice) {
  return {
    id: uuid(),
    sku: `SKU-${10_000 + below(5000)}`,
    title: `${word(QUALITIES)} ${word(QUALITIES)} ${word(GOODS)}`,
    quantity: 1 + below(3),
    unit_price: 99 + 100 * below(120),
    tax_rate: 0.19,
    discount: null,
    requires_shipping: true,
  };
}

const several = <Item>(count: number, make: () => Item) => Array.from({ length: count }, make);
const allNull = (names: string) => Object.fromEntries(names.split(/\s+/).map((name) => [name, null]));

function order(dice: Dice) {
  const { below, word, id, time } = dice;
  return {
    id: id('ord'),
    number: 100_000 + below(900_000),
    status: word('paid paid paid pending shipped'),
    currency: 'usd',
    total: below(50_000),
    customer: customer(dice),
    items: several(1 + below(5), () => item(dice)),
    shipping: { carrier: word('ups dhl fedex'), tracking_number: id('1Z', 12), address: address(dice) },
    created_at: time(),
  };
}

/** Mostly names and nulls that every invoice repeats, which MongoDB's compression of whole pages is best at. */
function invoice(dice: Dice) {
  const { below, word, id, seconds } = dice;
  const [invoiceId, subscription, amount, created] = [id('in'), id('sub'), 100 * below(500), seconds()];
  const { id: customerId, name, email, address } = customer(dice);
  const link = `https://pay.example.com/invoice/${id('live', 36)}`;
  const line = () => ({
    id: id('il'),
    object: 'line_item',
    amount,
    amount_excluding_tax: amount,
    currency: 'usd',
    description: `1 × ${word('Starter Team Business')} plan (at $${amount / 100}.00 / month)`,
    discount_amounts: [],
    discountable: true,
    period: { start: created, end: created + 2_592_000 },
    price: {
      id: `price_${word('starter team business')}_monthly`,
      object: 'price',
      active: true,
      billing_scheme: 'per_unit',
      recurring: { interval: 'month', interval_count: 1, usage_type: 'licensed', trial_period_days: null },
      tax_behavior: 'unspecified',
      unit_amount: amount,
      ...allNull('custom_unit_amount lookup_key nickname tiers_mode transform_quantity'),
    },
    proration: false,
    quantity: 1,
    subscription,
    subscription_item: id('si', 10),
    tax_amounts: [],
  });
  return {
    id: invoiceId,
    object: 'invoice',
    account_country: 'US',
    account_name: 'Example Software, Inc.',
    amount_due: amount,
    amount_paid: amount,
    amount_remaining: 0,
    attempt_count: 1,
    auto_advance: false,
    automatic_tax: { enabled: false, liability: null, status: null },
    billing_reason: word('subscription_cycle subscription_cycle subscription_create'),
    charge: id('ch'),
    collection_method: 'charge_automatically',
    created,
    currency: 'usd',
    customer: customerId,
    customer_address: address,
    customer_email: email,
    customer_name: name,
    customer_tax_exempt: 'none',
    hosted_invoice_url: link,
    invoice_pdf: `${link}/pdf`,
    lines: { object: 'list', data: several(1 + below(2), line), url: `/v1/invoices/${invoiceId}/lines` },
    livemode: true,
    metadata: {},
    payment_intent: id('pi'),
    payment_settings: allNull('default_mandate payment_method_options payment_method_types'),
    status: 'paid',
    status_transitions: { finalized_at: created, paid_at: created + below(9), voided_at: null },
    subscription,
    subtotal: amount,
    total: amount,
    ...allNull(`account_tax_ids application application_fee_amount custom_fields customer_phone customer_shipping
      default_payment_method default_source description discount due_date effective_at footer from_invoice
      last_finalization_error latest_revision next_payment_attempt on_behalf_of quote receipt_number rendering
      shipping_cost shipping_details statement_descriptor tax test_clock transfer_data webhooks_delivered_at`),
  };
}

const SHAPES = {
  status: ({ uuid, word, time }: Dice) => ({ id: uuid(), status: word('active paused closed'), at: time() }),
  customer,
  order,
  invoice,
  export: (dice: Dice) => ({ id: dice.uuid(), orders: several(40, () => order(dice)) }),
};

export type Shape = keyof typeof SHAPES;
export const ALL_SHAPES = Object.keys(SHAPES) as Shape[];

export const businessData = (shape: Shape, n: number) =>
  JSON.stringify(SHAPES[shape](diceFor(`${shape} ${n}`)));
