openapi: 3.0.3
info:
  title: Sluice for shoppers
  version: "1"
  description: |
    A shopper solves a captcha, trades it for a token, spends the token on an order, and follows the order's ticket.
    Ingest serves all of it but a ticket's events, which come from the notifier.
    Replies may gain fields. A request with an unknown field is refused. Bodies may be 4 KiB.
servers: [url: /]
security: []

paths:
  /v1/sales/{sale}:
    parameters: [{$ref: "#/components/parameters/sale"}]
    get:
      operationId: getSale
      summary: Read a sale
      description: The same for all shoppers, so a CDN may keep it for a second.
      responses:
        "200":
          description: The sale.
          content: {application/json: {schema: {$ref: "#/components/schemas/Sale"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/sales/{sale}/me:
    parameters: [{$ref: "#/components/parameters/sale"}]
    get:
      operationId: getMe
      summary: Find one's tickets and place in line
      security: [login: []]
      responses:
        "200":
          description: The hundred newest tickets, oldest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/Me"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/sales/{sale}/captcha:
    parameters: [{$ref: "#/components/parameters/sale"}]
    post:
      operationId: drawCaptcha
      summary: Get a challenge
      description: It is good for this shopper and sale, and for one attempt.
      security: [login: []]
      responses:
        "201":
          description: A challenge of the sale's kind.
          content: {application/json: {schema: {$ref: "#/components/schemas/Challenge"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/sales/{sale}/captcha/audio:
    parameters: [{$ref: "#/components/parameters/sale"}]
    post:
      operationId: speakCaptcha
      summary: Hear a picture's digits
      security: [login: []]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/AudioRequest"}}}
      responses:
        "200":
          description: The digits, spoken.
          content: {audio/wav: {}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/sales/{sale}/tokens:
    parameters: [{$ref: "#/components/parameters/sale"}]
    post:
      operationId: getToken
      summary: Pass the gate
      description: A shopper gets the same token for as long as it is live.
      security: [login: []]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}
      responses:
        "201":
          description: A token for one order.
          content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}
        "202":
          description: A place in a fair sale's line. Ask again after `retry_after` seconds.
          content: {application/json: {schema: {$ref: "#/components/schemas/Waiting"}}}
        "403":
          description: "`captcha_failed`, `blocked` or `not_eligible`."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        "409":
          description: "`not_started`, `ended`, `sold_out` or `limit_reached`."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        "429":
          description: "`gate_full`, which does not spend the captcha; `line_full` or `rate_limited`."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/sales/{sale}/orders:
    parameters: [{$ref: "#/components/parameters/sale"}]
    post:
      operationId: placeOrder
      summary: Order
      description: The token is the idempotency key. Sent again, even after the sale's end, it finds the same ticket.
      security: [login: []]
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/OrderRequest"}}}
      responses:
        "202":
          description: The units are claimed and the order is queued.
          headers:
            Location: {description: The ticket's path., required: true, schema: {type: string}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Ticket"}}}
        "403":
          description: "`token_invalid`, `token_expired` or `blocked`."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        "409":
          description: "`not_started`, `ended`, `limit_reached` or `token_used`; after `sold_out` or `not_enough_stock` the token may try another variant or quantity."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        "503":
          description: "`paused`, `busy`, `queue_full` or `unavailable`; or `outcome_unknown`, the only refusal that may become an order. Send it again to find out."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/tickets/{ticket}:
    parameters: [{$ref: "#/components/parameters/ticket"}]
    get:
      operationId: getTicket
      summary: Read a ticket
      description: It cannot be guessed and shows nothing personal, so it needs no login.
      responses:
        "200":
          description: The ticket.
          content: {application/json: {schema: {$ref: "#/components/schemas/Ticket"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/tickets/{ticket}/events:
    parameters: [{$ref: "#/components/parameters/ticket"}]
    get:
      operationId: followTicket
      summary: Follow a ticket
      responses:
        "200":
          description: Server-sent events. Each `data:` is a Ticket, the present state first.
          content: {text/event-stream: {}}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/devices:
    post:
      operationId: getDevice
      summary: Earn a device cookie
      description: For sales with `per_device`, when the login has no `device` claim. Send no answer to get the work.
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}
      responses:
        "200":
          description: The proof of work to do.
          content: {application/json: {schema: {$ref: "#/components/schemas/Challenge"}}}
        "201": {description: "The answer was right, and the cookie is set."}
        "204": {description: The client has a device already.}
        default: {$ref: "#/components/responses/Refusal"}
  /v1/guests:
    post:
      operationId: logInAsGuest
      summary: Log in as a guest
      description: Only where the operator has turned guests on.
      responses:
        "201":
          description: A new shopper's login.
          content: {application/json: {schema: {$ref: "#/components/schemas/Guest"}}}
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
    login: {type: http, scheme: bearer, bearerFormat: JWT, description: "Signed by the shop. `sub` is the shopper, and `exp` is required."}
  parameters:
    sale: {name: sale, in: path, required: true, schema: {type: string}}
    ticket: {name: ticket, in: path, required: true, schema: {type: string}}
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
          enum: [invalid_request, too_large, unauthenticated, forbidden, captcha_failed, token_invalid, token_expired, blocked,
            not_eligible, not_found, method_not_allowed, not_started, ended, sold_out, not_enough_stock, limit_reached, token_used,
            rate_limited, gate_full, line_full, paused, busy, queue_full, unavailable, outcome_unknown]
        detail: {type: string}
        ticket: {type: string, description: With `outcome_unknown`.}
    OrderStatus: {type: string, enum: [queued, confirmed, paid, cancelled, expired, rejected, failed]}
    SaleState: {type: string, enum: [upcoming, open, paused, sold_out, ended]}
    Mode: {type: string, enum: [normal, read_only, wait, sold_out, busy]}
    Sale:
      type: object
      required: [id, title, price, currency, state, remaining, variants, starts_at, ends_at, now, captcha, admission]
      properties:
        id: {type: string}
        title: {type: string}
        price: {type: integer, format: int64, description: In minor units.}
        currency: {type: string}
        state: {$ref: "#/components/schemas/SaleState"}
        remaining: {type: integer, description: Units that nobody has claimed.}
        variants: {type: object, additionalProperties: {type: integer}, description: What remains of each.}
        starts_at: {type: string, format: date-time}
        ends_at: {type: string, format: date-time, nullable: true}
        now: {type: string, format: date-time, description: The server's clock.}
        captcha: {type: string, enum: [image, pow, none]}
        admission: {type: string, enum: [first_come, fair]}
        line_epoch: {type: string, description: Changes when a fair sale's line may have lost places.}
        per_shopper: {type: integer}
        per_device: {type: integer}
        pay_within_seconds: {type: integer}
        login_url: {type: string}
        checkout_url: {type: string}
        logo_url: {type: string}
        color: {type: string}
        mode: {$ref: "#/components/schemas/Mode"}
        message: {type: string, description: "The operator's words, outside the normal mode."}
        guests: {type: boolean}
        streams: {type: boolean, description: "When false, poll the ticket."}
        audio: {type: boolean}
    Challenge:
      type: object
      required: [kind]
      properties:
        id: {type: string}
        kind: {type: string, enum: [image, pow, none]}
        expires_at: {type: string, format: date-time}
        image: {type: string, description: "A PNG of digits, as a data URL."}
        answer: {type: string, description: Only for a rehearsal's logins.}
        algorithm: {type: string, description: This and the next four are an ALTCHA challenge.}
        challenge: {type: string, description: "The hash of the salt followed by the answer, a number."}
        maxNumber: {type: integer}
        salt: {type: string}
        signature: {type: string}
    AudioRequest:
      type: object
      required: [captcha_id]
      properties:
        captcha_id: {type: string}
        lang: {type: string}
    Answer:
      type: object
      properties:
        captcha_id: {type: string}
        captcha_answer: {type: string}
    Token:
      type: object
      required: [token, expires_at]
      properties:
        token: {type: string}
        expires_at: {type: string, format: date-time}
    Waiting:
      type: object
      required: [status, position, retry_after]
      properties:
        status: {type: string, enum: [waiting]}
        position: {type: integer, description: "0 until the opening, and never growing after it."}
        eta_seconds: {type: integer}
        retry_after: {type: integer}
        chance: {type: string, enum: [unknown, good, small]}
    OrderRequest:
      type: object
      required: [token]
      properties:
        token: {type: string}
        quantity: {type: integer, minimum: 1, maximum: 10000, default: 1}
        variant: {type: string, description: Only where the sale has variants.}
    Ticket:
      type: object
      required: [ticket, order_id, sale, variant, quantity, status]
      properties:
        ticket: {type: string}
        order_id: {type: string, format: uuid}
        sale: {type: string}
        variant: {type: string}
        quantity: {type: integer}
        status: {$ref: "#/components/schemas/OrderStatus"}
        position: {type: integer, description: While queued.}
        eta_seconds: {type: integer, description: While queued.}
        reason: {type: string, description: When rejected.}
        pay_by: {type: string, format: date-time, description: While payment is due.}
    Me:
      type: object
      required: [tickets]
      properties:
        tickets: {type: array, items: {$ref: "#/components/schemas/Ticket"}}
        line: {$ref: "#/components/schemas/Waiting"}
    Guest:
      type: object
      required: [jwt]
      properties:
        jwt: {type: string}
