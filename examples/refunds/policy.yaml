tools:
  read_ticket:
    effect: read
    description: Read a support ticket, which anyone may have written
    headline: Read ticket {id}
    internal: true
  refund:
    effect: write
    description: Pay money back on an order
    headline: Refund {amount} on {order_id}
    internal: true
    args:
      type: object
      required: [order_id, amount]
      additionalProperties: false
      properties:
        order_id: { type: string }
        amount: { type: number, exclusiveMinimum: 0 }
agents:
  support-bot: { tools: [read_ticket, refund] }
waivers:
  - id: small-refund
    description: Up to 100, on the customer's own order, and no more than is left of it
    tools: [refund]
    when: >-
      facts.order.customer == principal.id && args.amount > 0 &&
      args.amount <= facts.order.refundable && args.amount <= 100
limits:
  # Two refunds that race load the same facts, so only a limit can tell them apart.
  - { id: one-refund-an-order, tools: [refund], per: /order_id, window: 86400, max: 1, then: ask }
