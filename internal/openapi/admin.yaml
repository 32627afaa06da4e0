openapi: 3.0.3
info:
  title: Sluice for operators and the shop's back end
  version: "1"
  description: |
    Served by `sluice admin`. Each operation lists the tokens that may call it; another gets `403 forbidden`.
    The optional header `Sluice-Operator`, percent-encoded, names the caller in the log of changes.
    Replies may gain fields. A request with an unknown field is refused. JSON bodies may be 1 MiB.
servers: [url: /]
security: [admin: [], viewer: []]

paths:
  /v1/orders:
    get:
      operationId: listOrders
      summary: List orders, oldest first
      security: [admin: [], shop: [], viewer: []]
      parameters:
        - {$ref: "#/components/parameters/inSale"}
        - {$ref: "#/components/parameters/status"}
        - {$ref: "#/components/parameters/ofShopper"}
        - {$ref: "#/components/parameters/afterOrder"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: One page.
          content: {application/json: {schema: {$ref: "#/components/schemas/Orders"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/orders/export:
    get:
      operationId: exportOrders
      summary: Export orders
      description: As of one moment, without test sales. If it is cut off, the connection breaks. Two may run at once.
      security: [admin: [], shop: [], viewer: []]
      parameters:
        - {$ref: "#/components/parameters/inSale"}
        - {$ref: "#/components/parameters/status"}
        - {$ref: "#/components/parameters/ofShopper"}
        - {$ref: "#/components/parameters/afterOrder"}
        - {name: format, in: query, schema: {type: string, enum: [csv, jsonl], default: csv}}
      responses:
        "200":
          description: CSV with a header row, or an Order a line.
          content: {text/csv: {}, application/jsonl: {}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/orders/{order_id}:
    parameters: [{$ref: "#/components/parameters/order_id"}]
    get:
      operationId: getOrder
      summary: Read an order
      security: [admin: [], shop: [], viewer: []]
      responses:
        "200":
          description: The order.
          content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
        "404":
          description: "There is no such order, or it is still queued."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/orders/{order_id}/pay:
    parameters: [{$ref: "#/components/parameters/order_id"}]
    post:
      operationId: payOrder
      summary: Mark an order paid
      description: Safe to repeat with the same reference.
      security: [admin: [], shop: []]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Payment"}}}
      responses:
        "200":
          description: The paid order.
          content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
        "409":
          description: "`order_expired`, `order_cancelled` or `already_paid` (under another reference): refund this payment. `conflict`: the order was never confirmed."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/orders/{order_id}/extend:
    parameters: [{$ref: "#/components/parameters/order_id"}]
    post:
      operationId: extendOrder
      summary: Give a shopper longer to pay
      description: Safe to repeat. It never shortens a deadline.
      security: [admin: [], shop: []]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Extension"}}}
      responses:
        "200":
          description: The order, with the deadline that holds.
          content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
        "409":
          description: "`order_expired`, `order_cancelled` or `conflict`."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/orders/{order_id}/cancel:
    parameters: [{$ref: "#/components/parameters/order_id"}]
    post:
      operationId: cancelOrder
      summary: Cancel an order, paid or not
      description: Safe to repeat. Its units go back on sale.
      security: [admin: [], shop: []]
      responses:
        "200":
          description: The cancelled order.
          content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
        "409":
          description: "`order_expired` or `conflict`."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/shoppers/{shopper}:
    parameters: [{$ref: "#/components/parameters/shopper"}]
    get:
      operationId: getShopper
      summary: Show what became of a shopper's orders
      responses:
        "200":
          description: Their orders in all sales, newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/Shopper"}}}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: eraseShopper
      summary: Erase a shopper
      security: [admin: []]
      responses:
        "200":
          description: The orders now belong to a stand-in.
          content: {application/json: {schema: {$ref: "#/components/schemas/Erasure"}}}
        "409":
          description: "One of the shopper's orders is still queued."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/sales:
    get:
      operationId: listSales
      summary: List sales
      parameters:
        - {name: search, in: query, schema: {type: string}, description: "Any part of the id or title."}
        - {name: sort, in: query, schema: {type: string, enum: [start, activity], default: start}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1}}
      responses:
        "200":
          description: The sales, without their variants.
          content: {application/json: {schema: {$ref: "#/components/schemas/Sales"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/sales/{sale}:
    parameters: [{$ref: "#/components/parameters/sale"}]
    get:
      operationId: getSale
      summary: Read a sale
      responses:
        "200":
          description: The sale.
          content: {application/json: {schema: {$ref: "#/components/schemas/Sale"}}}
        default: {$ref: "#/components/responses/Refusal"}
    put:
      operationId: putSale
      summary: Create a sale, or replace its terms
      description: Only `stock` is required, or `variants` in its place.
      security: [admin: []]
      parameters:
        - {name: If-None-Match, in: header, schema: {type: string, enum: ["*"]}, description: "Answer `409 conflict` instead of replacing a sale."}
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Sale"}}}
      responses:
        "200":
          description: It was replaced.
          content: {application/json: {schema: {$ref: "#/components/schemas/Sale"}}}
        "201":
          description: It was created.
          content: {application/json: {schema: {$ref: "#/components/schemas/Sale"}}}
        default: {$ref: "#/components/responses/Refusal"}
    patch:
      operationId: patchSale
      summary: Change a sale
      description: Restocks, lowers stock, reschedules, pauses or ends it. Fields that are left out stay.
      security: [admin: []]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Sale"}}}
      responses:
        "200":
          description: The changed sale.
          content: {application/json: {schema: {$ref: "#/components/schemas/Sale"}}}
        "409":
          description: "Stock would fall below what is claimed, a purchase limit would tighten after the opening, or the sale is archived."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: deleteSale
      summary: Delete a test sale, or one without orders or claims
      security: [admin: []]
      responses:
        "204": {description: It is gone.}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/sales/{sale}/funnel:
    parameters: [{$ref: "#/components/parameters/sale"}]
    get:
      operationId: getFunnel
      summary: See how far shoppers got
      responses:
        "200":
          description: The counts of the whole fleet.
          content: {application/json: {schema: {$ref: "#/components/schemas/Funnel"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/sales/{sale}/outcomes:
    parameters: [{$ref: "#/components/parameters/sale"}]
    get:
      operationId: getOutcomes
      summary: Stream a sale's outcomes, a test sale's too
      responses:
        "200":
          description: A line for each, in no set order, with order_id, shopper_id, variant, quantity, status, reason and created_at.
          content: {application/jsonl: {}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/sales/{sale}/audit:
    parameters: [{$ref: "#/components/parameters/sale"}]
    get:
      operationId: auditSale
      summary: Check the three stores against each other
      responses:
        "200":
          description: What it found.
          content: {application/json: {schema: {$ref: "#/components/schemas/Audit"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/sales/{sale}/repair:
    parameters: [{$ref: "#/components/parameters/sale"}]
    post:
      operationId: repairSale
      summary: Mend what the audit finds
      security: [admin: []]
      responses:
        "200":
          description: An audit of what is left.
          content: {application/json: {schema: {$ref: "#/components/schemas/Audit"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/rules:
    get:
      operationId: getRules
      summary: Read the live rules
      responses:
        "200":
          description: The rules.
          content: {application/json: {schema: {$ref: "#/components/schemas/Rules"}}}
        default: {$ref: "#/components/responses/Refusal"}
    patch:
      operationId: patchRules
      summary: Set some rules
      security: [admin: []]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Rules"}}}
      responses:
        "200":
          description: All the rules.
          content: {application/json: {schema: {$ref: "#/components/schemas/Rules"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/limits:
    post:
      operationId: setLimit
      summary: Add a request limit, in place of any of its name
      security: [admin: []]
      parameters:
        - {name: If-None-Match, in: header, schema: {type: string, enum: ["*"]}, description: "Answer `409 conflict` instead of replacing a limit."}
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Limit"}}}
      responses:
        "200":
          description: All the limits.
          content: {application/json: {schema: {$ref: "#/components/schemas/Limits"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/limits/{name}:
    parameters: [{$ref: "#/components/parameters/name"}]
    patch:
      operationId: patchLimit
      summary: Change a request limit
      description: Fields that are left out stay. A `burst` of 0 is the rate, and a window has none.
      security: [admin: []]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/LimitFields"}}}
      responses:
        "200":
          description: All the limits.
          content: {application/json: {schema: {$ref: "#/components/schemas/Limits"}}}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: removeLimit
      summary: Remove a request limit
      security: [admin: []]
      responses:
        "200":
          description: The other limits.
          content: {application/json: {schema: {$ref: "#/components/schemas/Limits"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/blocks:
    get:
      operationId: listBlocks
      summary: List the blocks in force
      parameters:
        - {$ref: "#/components/parameters/blockKind"}
        - {name: value, in: query, schema: {type: string}, description: "The start of a value."}
        - {name: after, in: query, schema: {type: string}, description: "The last page's `next`."}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: One page.
          content: {application/json: {schema: {$ref: "#/components/schemas/Blocks"}}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: addBlock
      summary: Block a shopper, device, address or range
      security: [admin: []]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Block"}}}
      responses:
        "201":
          description: The block as it was stored.
          content: {application/json: {schema: {$ref: "#/components/schemas/Block"}}}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: removeBlock
      summary: Lift a block
      security: [admin: []]
      parameters:
        - {$ref: "#/components/parameters/blockKind"}
        - {name: value, in: query, schema: {type: string}}
      responses:
        "204": {description: It is gone.}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/blocks/import:
    post:
      operationId: importBlocks
      summary: Import a blocklist, whole or not at all
      security: [admin: []]
      parameters:
        - {$ref: "#/components/parameters/blockKind"}
        - {name: reason, in: query, schema: {type: string}, description: "For rows without one."}
        - {name: expires_at, in: query, schema: {type: string, format: date-time}, description: "For rows without one."}
        - {name: zone, in: query, schema: {type: string}, description: "Of times without one, such as Europe/Berlin."}
        - {name: date_order, in: query, schema: {type: string, enum: [dmy, mdy]}, description: "Whether the day or the month comes first in dates."}
        - {name: dry_run, in: query, schema: {type: boolean}}
      requestBody:
        content: {"*/*": {}}
      responses:
        "200":
          description: What was imported, or would be.
          content: {application/json: {schema: {$ref: "#/components/schemas/BlockImport"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/blocks/nginx:
    get:
      operationId: getDenyFile
      summary: Get the blocked addresses for nginx
      responses:
        "200":
          description: A file for nginx to include.
          content: {text/plain: {}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/failed:
    get:
      operationId: listFailed
      summary: List failed orders
      parameters:
        - {$ref: "#/components/parameters/inSale"}
        - {$ref: "#/components/parameters/failedIDs"}
        - {$ref: "#/components/parameters/failedError"}
        - {$ref: "#/components/parameters/exact"}
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/afterOrder"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: One page, by id.
          content: {application/json: {schema: {$ref: "#/components/schemas/FailedOrders"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/failed/summary:
    get:
      operationId: countFailed
      summary: Count failed orders by sale and error
      parameters:
        - {$ref: "#/components/parameters/inSale"}
        - {$ref: "#/components/parameters/failedIDs"}
        - {$ref: "#/components/parameters/failedError"}
        - {$ref: "#/components/parameters/exact"}
        - {$ref: "#/components/parameters/since"}
        - {$ref: "#/components/parameters/until"}
        - {$ref: "#/components/parameters/afterOrder"}
      responses:
        "200":
          description: The hundred commonest groups.
          content: {application/json: {schema: {$ref: "#/components/schemas/FailedSummary"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/failed/replay:
    post:
      operationId: replayFailed
      summary: Queue failed orders again
      security: [admin: []]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/FailedAction"}}}
      responses:
        "200":
          description: One step. Go on with `next` as `after`.
          content: {application/json: {schema: {$ref: "#/components/schemas/FailedStep"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/failed/discard:
    post:
      operationId: discardFailed
      summary: Reject failed orders, and put their units back on sale
      security: [admin: []]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/FailedAction"}}}
      responses:
        "200":
          description: One step. Go on with `next` as `after`.
          content: {application/json: {schema: {$ref: "#/components/schemas/FailedStep"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/webhooks:
    get:
      operationId: listWebhooks
      summary: List the endpoints
      responses:
        "200":
          description: The endpoints, with their URLs masked.
          content: {application/json: {schema: {$ref: "#/components/schemas/Webhooks"}}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: addWebhook
      summary: Add an endpoint
      description: It is sent `{type, timestamp, data}`, where `data` is an Order, signed as Standard Webhooks.
      security: [admin: []]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Webhook"}}}
      responses:
        "201":
          description: The only answer that holds its secret.
          content: {application/json: {schema: {$ref: "#/components/schemas/Webhook"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/webhooks/{webhook}:
    parameters: [{$ref: "#/components/parameters/webhook"}]
    delete:
      operationId: removeWebhook
      summary: Remove an endpoint
      security: [admin: []]
      responses:
        "204": {description: It is gone.}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/webhooks/{webhook}/failed:
    parameters: [{$ref: "#/components/parameters/webhook"}]
    get:
      operationId: listFailedDeliveries
      summary: List the deliveries that gave up
      parameters:
        - {name: after, in: query, schema: {type: string}, description: "A delivery's id."}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: One page.
          content: {application/json: {schema: {$ref: "#/components/schemas/FailedDeliveries"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/webhooks/{webhook}/retry:
    parameters: [{$ref: "#/components/parameters/webhook"}]
    post:
      operationId: retryDeliveries
      summary: Send again what gave up
      security: [admin: []]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/WebhookRetry"}}}
      responses:
        "200":
          description: One step. Go on with `next` as `after`.
          content: {application/json: {schema: {$ref: "#/components/schemas/RetryStep"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/status:
    get:
      operationId: getStatus
      summary: See the backlog, the rates and the fleet
      responses:
        "200":
          description: The status, even while a store is down.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/history:
    get:
      operationId: getHistory
      summary: See the queue over the last minutes
      parameters:
        - {name: seconds, in: query, schema: {type: integer, minimum: 1, maximum: 600}}
      responses:
        "200":
          description: A sample a second, oldest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/History"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/changes:
    get:
      operationId: listChanges
      summary: Read the log of changes
      parameters:
        - {name: before, in: query, schema: {type: integer, format: int64}, description: "An entry's id."}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: One page, newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/Changes"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/whoami:
    get:
      operationId: getCaller
      summary: Learn a token's role
      responses:
        "200":
          description: The role.
          content: {application/json: {schema: {$ref: "#/components/schemas/Caller"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/test-logins:
    post:
      operationId: makeTestLogins
      summary: Make logins that are good only for test sales
      security: [admin: []]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/TestLoginsRequest"}}}
      responses:
        "201":
          description: A rehearsal's shoppers.
          content: {application/json: {schema: {$ref: "#/components/schemas/TestLogins"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/openapi.yaml:
    get:
      operationId: getOpenAPI
      summary: This file
      security: []
      responses:
        "200":
          description: The description of this API.
          content: {application/yaml: {}}

components:
  securitySchemes:
    admin: {type: http, scheme: bearer, description: SLUICE_ADMIN_TOKEN}
    shop: {type: http, scheme: bearer, description: SLUICE_SHOP_TOKEN}
    viewer: {type: http, scheme: bearer, description: SLUICE_VIEWER_TOKEN}
  parameters:
    sale: {name: sale, in: path, required: true, schema: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"}}
    order_id: {name: order_id, in: path, required: true, schema: {type: string, format: uuid}}
    shopper: {name: shopper, in: path, required: true, schema: {type: string}, description: The `sub` of their login.}
    webhook: {name: webhook, in: path, required: true, schema: {type: string}}
    name: {name: name, in: path, required: true, schema: {type: string}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 2000, default: 100}}
    inSale: {name: sale, in: query, schema: {type: string}}
    ofShopper: {name: shopper, in: query, schema: {type: string}}
    afterOrder: {name: after, in: query, schema: {type: string, format: uuid}, description: Only orders with later ids.}
    status:
      name: status
      in: query
      description: Without it, rejected and failed orders are left out.
      schema: {type: string, enum: [confirmed, paid, cancelled, expired, rejected, failed]}
    failedIDs: {name: id, in: query, schema: {type: array, items: {type: string, format: uuid}}}
    failedError: {name: error, in: query, schema: {type: string}, description: Any part of the error.}
    exact: {name: exact, in: query, schema: {type: boolean}, description: Match only the whole error.}
    since: {name: since, in: query, schema: {type: string, format: date-time}}
    until: {name: until, in: query, schema: {type: string, format: date-time}}
    blockKind: {name: kind, in: query, schema: {type: string, enum: [shopper, device, address]}}
  responses:
    Refusal:
      description: A refusal. Its `code` says why.
      headers:
        Retry-After: {description: "Seconds to wait, wherever trying again can help.", schema: {type: integer}}
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
  schemas:
    Problem:
      type: object
      description: RFC 9457.
      required: [title, status, code]
      properties:
        title: {type: string}
        status: {type: integer}
        code:
          type: string
          enum: [invalid_request, too_large, unauthenticated, forbidden, not_found, method_not_allowed, conflict,
            order_expired, order_cancelled, already_paid, busy, unavailable]
        detail: {type: string}
    OrderStatus: {type: string, enum: [queued, confirmed, paid, cancelled, expired, rejected, failed]}
    SaleState: {type: string, enum: [upcoming, open, paused, sold_out, ended]}
    Mode: {type: string, enum: [normal, read_only, wait, sold_out, busy]}
    Breakers: {type: object, additionalProperties: {type: string, enum: [closed, open]}, description: By store.}
    Order:
      type: object
      required: [order_id, ticket, sale, sale_uid, variant, quantity, unit_price, currency, shopper_id, accepted_at, status, version, change, changed_at]
      properties:
        order_id: {type: string, format: uuid}
        ticket: {type: string}
        sale: {type: string}
        sale_uid: {type: integer, format: int64}
        variant: {type: string}
        quantity: {type: integer}
        unit_price: {type: integer, format: int64, description: "The price that the shopper saw, in minor units."}
        currency: {type: string}
        shopper_id: {type: string}
        device_hash: {type: string}
        address_hash: {type: string}
        accepted_at: {type: string, format: date-time}
        status: {$ref: "#/components/schemas/OrderStatus"}
        version: {type: integer, description: Each change raises it.}
        change: {type: string, description: "The last thing that happened: a status, `extended` or `erased`."}
        changed_at: {type: string, format: date-time}
        reason: {type: string, description: When rejected.}
        pay_by: {type: string, format: date-time}
        payment_ref: {type: string}
    Orders:
      type: object
      required: [orders, next]
      properties:
        orders: {type: array, items: {$ref: "#/components/schemas/Order"}}
        next: {type: string, format: uuid, nullable: true, description: "As `after`, it gets the next page."}
    Payment:
      type: object
      required: [payment_ref]
      properties:
        payment_ref: {type: string, minLength: 1, maxLength: 255, description: The payment's id at the provider.}
    Extension:
      type: object
      required: [pay_by]
      properties:
        pay_by: {type: string, format: date-time, description: At most a year ahead.}
    Shopper:
      type: object
      required: [shopper, orders]
      properties:
        shopper: {type: string}
        orders: {type: array, items: {$ref: "#/components/schemas/Order"}}
        incomplete: {type: string, description: "Why orders may be missing, if they may."}
    Erasure:
      type: object
      required: [stand_in, orders]
      properties:
        stand_in: {type: string}
        orders: {type: integer}
    Sale:
      type: object
      description: A sale's terms, and how it stands. In a request, read-only fields are ignored.
      properties:
        id: {type: string, readOnly: true}
        uid: {type: integer, format: int64, readOnly: true}
        title: {type: string}
        stock: {type: integer, minimum: 0, maximum: 1000000000, description: "Units in all, sold ones included."}
        variants: {type: object, additionalProperties: {type: integer, nullable: true}, description: "Units of each. In a PATCH, null removes one."}
        price: {type: integer, format: int64, description: In minor units.}
        currency: {type: string, description: ISO 4217.}
        starts_at: {type: string, format: date-time}
        ends_at: {type: string, format: date-time, nullable: true}
        paused: {type: boolean}
        login_url: {type: string}
        checkout_url: {type: string, description: "`{order_id}` is filled in."}
        logo_url: {type: string}
        color: {type: string}
        per_shopper: {type: integer, description: "Units, and 0 is no limit. A new sale has 1."}
        per_device: {type: integer}
        per_ip: {type: integer}
        requires: {type: object, additionalProperties: {type: string}, description: Claims that a login must carry.}
        captcha: {type: string, enum: [image, pow, none]}
        gate_multiple: {type: integer, description: Live tokens for each unclaimed unit.}
        token_ttl: {type: string, example: 2m}
        pay_within: {type: string, example: 15m, description: Counted from confirmation. 0s never expires.}
        admission: {type: string, enum: [first_come, fair]}
        test: {type: boolean}
        archived: {type: boolean, readOnly: true}
        state: {$ref: "#/components/schemas/SaleState"}
        remaining: {type: integer, readOnly: true, description: Units.}
        sold: {type: integer, readOnly: true, description: Units.}
        queued: {type: integer, readOnly: true, description: Orders.}
        failed: {type: integer, readOnly: true, description: Orders.}
        waiting: {type: integer, readOnly: true, description: The length of a fair sale's line.}
        variants_left: {type: object, additionalProperties: {type: integer}, readOnly: true}
    Sales:
      type: object
      required: [sales, total]
      properties:
        sales: {type: array, items: {$ref: "#/components/schemas/Sale"}}
        total: {type: integer}
    Funnel:
      type: object
      required: [captchas, tokens, orders, age_seconds, refusals]
      properties:
        captchas: {type: integer}
        tokens: {type: integer}
        orders: {type: object, additionalProperties: {type: integer}, description: By status.}
        age_seconds: {type: number, description: How old the count of orders is.}
        refusals: {type: object, additionalProperties: {type: integer}, description: By code.}
    Audit:
      type: object
      description: Its figures are units.
      required: [ok, problems, stock, sold, queued, failed, available]
      properties:
        ok: {type: boolean}
        problems: {type: array, items: {type: string}}
        stock: {type: integer}
        sold: {type: integer}
        queued: {type: integer}
        failed: {type: integer}
        available: {type: integer}
    Rules:
      type: object
      properties:
        drain_rate: {type: integer, description: "Orders a second, for the whole fleet. 0 is uncapped."}
        drain_paused: {type: boolean}
        max_backlog: {type: integer}
        max_line: {type: integer}
        expiry_paused: {type: boolean, description: Stops every order's time to pay.}
        archive_after: {type: string, example: 168h}
        mode: {$ref: "#/components/schemas/Mode"}
        message: {type: string}
        streams_enabled: {type: boolean}
        estimates_enabled: {type: boolean}
        audio_enabled: {type: boolean}
        limits_enabled: {type: boolean}
        limits: {type: array, items: {$ref: "#/components/schemas/Limit"}}
        low_priority: {type: array, items: {type: string}, description: Calling applications that are shed first.}
        max_in_flight: {type: integer}
        max_connections: {type: integer}
        max_queue: {type: integer}
        database_pool: {type: integer}
    Limit:
      allOf: [{$ref: "#/components/schemas/LimitFields"}]
      required: [name, route, rate]
    LimitFields:
      type: object
      properties:
        name: {type: string}
        route: {type: string, enum: [all, sale, guests, devices, captcha, tokens, orders, tickets, me]}
        key: {type: string, enum: [everyone, shopper, address, device, app]}
        algorithm: {type: string, enum: [token_bucket, fixed_window, sliding_window]}
        scope: {type: string, enum: [process, fleet]}
        rate: {type: integer}
        per: {type: string, example: 1s}
        burst: {type: integer}
        wait: {type: string, description: How long a request over the limit may wait for its turn.}
        watch: {type: boolean, description: "Count, but refuse nothing."}
    Limits:
      type: object
      required: [limits_enabled, limits]
      properties:
        limits_enabled: {type: boolean}
        limits: {type: array, items: {$ref: "#/components/schemas/Limit"}}
    Block:
      type: object
      required: [kind, value]
      properties:
        kind: {type: string, enum: [shopper, device, address]}
        value: {type: string}
        reason: {type: string}
        expires_at: {type: string, format: date-time, nullable: true}
    Blocks:
      type: object
      required: [blocks, total]
      properties:
        blocks: {type: array, items: {$ref: "#/components/schemas/Block"}}
        total: {type: integer}
        next: {type: string}
    BlockImport:
      type: object
      required: [imported, expired, first]
      properties:
        imported: {type: integer}
        expired: {type: integer, description: "Left out, as their time has passed."}
        first: {type: array, items: {$ref: "#/components/schemas/Block"}}
    FailedOrder:
      type: object
      required: [order_id, sale, shopper_id, variant, quantity, error, attempts, failed_at, raw]
      properties:
        order_id: {type: string, format: uuid}
        sale: {type: string}
        shopper_id: {type: string}
        variant: {type: string}
        quantity: {type: integer}
        error: {type: string}
        attempts: {type: integer}
        failed_at: {type: string, format: date-time}
        raw: {type: string, format: byte, nullable: true}
    FailedOrders:
      type: object
      required: [failed]
      properties:
        failed: {type: array, items: {$ref: "#/components/schemas/FailedOrder"}}
    FailedGroup:
      type: object
      required: [sale, error, count, first, last]
      properties:
        sale: {type: string}
        error: {type: string}
        count: {type: integer}
        first: {type: string, format: date-time}
        last: {type: string, format: date-time}
    FailedSummary:
      type: object
      required: [total, groups]
      properties:
        total: {type: integer}
        groups: {type: array, items: {$ref: "#/components/schemas/FailedGroup"}}
        until: {type: string, format: date-time, nullable: true, description: "As a filter's `until`, it leaves out orders that fail after this count."}
    FailedAction:
      type: object
      description: Either `all` or a filter is required.
      properties:
        all: {type: boolean}
        sale: {type: string}
        ids: {type: array, items: {type: string}}
        error: {type: string}
        exact: {type: boolean}
        since: {type: string, format: date-time}
        until: {type: string, format: date-time}
        after: {type: string, format: uuid}
        limit: {type: integer, maximum: 2000}
        dry_run: {type: boolean}
    FailedStep:
      type: object
      required: [done, unreadable, next]
      properties:
        done: {type: integer}
        unreadable: {type: integer, description: Messages that stay failed.}
        next: {type: string, format: uuid, nullable: true}
    Webhook:
      type: object
      required: [url]
      properties:
        id: {type: string, readOnly: true}
        url: {type: string}
        rate: {type: integer, default: 100, description: "Requests a second, from the whole fleet. 0 is uncapped."}
        types: {type: array, items: {type: string}, nullable: true, description: Such as order.paid. None means all.}
        attempts: {type: integer, default: 10}
        created_at: {type: string, format: date-time, readOnly: true}
        secret: {type: string, readOnly: true}
    Webhooks:
      type: object
      required: [webhooks]
      properties:
        webhooks: {type: array, items: {$ref: "#/components/schemas/Webhook"}}
    WebhookStatus:
      type: object
      required: [id, url, lag, oldest_seconds, breaker, gave_up]
      properties:
        id: {type: string}
        url: {type: string}
        lag: {type: integer}
        oldest_seconds: {type: number}
        breaker: {type: string, enum: [closed, open]}
        gave_up: {type: integer}
    FailedDelivery:
      type: object
      required: [id, type, order_id, attempts, error, last_at]
      properties:
        id: {type: string}
        type: {type: string}
        order_id: {type: string, format: uuid}
        attempts: {type: integer}
        error: {type: string}
        last_at: {type: string, format: date-time}
    FailedDeliveries:
      type: object
      required: [deliveries]
      properties:
        deliveries: {type: array, items: {$ref: "#/components/schemas/FailedDelivery"}}
    WebhookRetry:
      type: object
      properties:
        ids: {type: array, items: {type: string}, description: Only these deliveries.}
        after: {type: string}
    RetryStep:
      type: object
      required: [retried]
      properties:
        retried: {type: integer}
        next: {type: string}
    Status:
      type: object
      required: [now, backlog, consumers, breakers, problems]
      properties:
        now: {type: string, format: date-time}
        backlog: {type: integer}
        oldest_seconds: {type: number}
        empty_seconds: {type: number, nullable: true, description: "How long the backlog lasts, if it is shrinking."}
        arrival_rate: {type: number}
        drained_rate: {type: number}
        drain_rate: {type: integer}
        drain_paused: {type: boolean}
        max_backlog: {type: integer}
        mode: {$ref: "#/components/schemas/Mode"}
        forced_sold_out: {type: boolean}
        partitions: {type: integer}
        consumers: {type: array, items: {$ref: "#/components/schemas/Consumer"}}
        events_backlog: {type: integer}
        failed: {type: integer}
        webhooks: {type: array, items: {$ref: "#/components/schemas/WebhookStatus"}}
        breakers: {$ref: "#/components/schemas/Breakers"}
        repair: {$ref: "#/components/schemas/Repair"}
        processes: {type: array, items: {$ref: "#/components/schemas/Process"}}
        alarms: {type: array, items: {$ref: "#/components/schemas/Alarm"}}
        problems: {type: array, items: {type: string}, description: What needs an operator.}
        missing: {type: array, items: {type: string}, description: "Parts whose figures could not be read: queue, fleet or webhooks."}
        advice: {type: string}
    Consumer:
      type: object
      required: [name, partitions, lag]
      properties:
        name: {type: string}
        partitions: {type: array, items: {type: integer}}
        lag: {type: integer}
    Repair:
      type: object
      required: [leader, rebuilding]
      properties:
        leader: {type: string}
        rebuilding: {type: array, items: {type: string}}
    Process:
      type: object
      required: [name, service, version, started_at, breakers, figures]
      properties:
        name: {type: string}
        service: {type: string}
        version: {type: string}
        started_at: {type: string, format: date-time}
        breakers: {$ref: "#/components/schemas/Breakers"}
        figures: {type: object, additionalProperties: {type: number}}
    Alarm:
      type: object
      required: [at, message]
      properties:
        at: {type: string, format: date-time}
        message: {type: string}
    Sample:
      type: object
      description: The counts only grow. Their differences give the rates.
      required: [at, arrived, drained]
      properties:
        at: {type: string, format: date-time}
        arrived: {type: integer, format: int64}
        drained: {type: integer, format: int64}
    History:
      type: object
      required: [samples]
      properties:
        samples: {type: array, items: {$ref: "#/components/schemas/Sample"}}
    Change:
      type: object
      required: [id, at, who, action, subject, before, after]
      properties:
        id: {type: integer, format: int64}
        at: {type: string, format: date-time}
        who: {type: string}
        action: {type: string, example: sale.update}
        subject: {type: string}
        before: {nullable: true}
        after: {nullable: true}
    Changes:
      type: object
      required: [changes]
      properties:
        changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
    Caller:
      type: object
      required: [role]
      properties:
        role: {type: string, enum: [admin, viewer]}
    TestLoginsRequest:
      type: object
      properties:
        count: {type: integer, default: 1, maximum: 10000}
        devices: {type: integer, description: How many devices they share.}
    TestLogin:
      type: object
      required: [shopper, jwt]
      properties:
        shopper: {type: string}
        jwt: {type: string}
    TestLogins:
      type: object
      required: [logins]
      properties:
        logins: {type: array, items: {$ref: "#/components/schemas/TestLogin"}}
