package sale

import (
	"errors"
	"fmt"
	"time"
)

// Code says why a request was refused. Codes are public and never change.
type Code string

// The refusal codes.
const (
	InvalidRequest  Code = "invalid_request"
	TooLarge        Code = "too_large"
	Unauthenticated Code = "unauthenticated"
	Forbidden       Code = "forbidden"
	CaptchaFailed   Code = "captcha_failed"
	TokenInvalid    Code = "token_invalid"
	TokenExpired    Code = "token_expired"
	Blocked         Code = "blocked"
	NotEligible     Code = "not_eligible"
	NotFound        Code = "not_found"
	WrongMethod     Code = "method_not_allowed"
	NotStarted      Code = "not_started"
	Ended           Code = "ended"
	SoldOut         Code = "sold_out"
	NotEnoughStock  Code = "not_enough_stock"
	LimitReached    Code = "limit_reached"
	TokenUsed       Code = "token_used"
	Conflict        Code = "conflict"
	OrderExpired    Code = "order_expired"
	OrderCancelled  Code = "order_cancelled"
	AlreadyPaid     Code = "already_paid"
	RateLimited     Code = "rate_limited"
	GateFull        Code = "gate_full"
	LineFull        Code = "line_full"
	Paused          Code = "paused"
	Busy            Code = "busy"
	QueueFull       Code = "queue_full"
	Unavailable     Code = "unavailable"
	OutcomeUnknown  Code = "outcome_unknown"
)

// Refusal is an error that is safe to show to whoever asked.
type Refusal struct {
	Code Code
	// Detail replaces the code's usual wording.
	Detail string
	// Ticket goes with OutcomeUnknown, the only refusal that may still become an order.
	Ticket string
	// RetryAfter replaces the code's usual wait.
	RetryAfter time.Duration
}

func (r *Refusal) Error() string {
	if r.Detail == "" {
		return string(r.Code)
	}
	return r.Detail
}

// Refuse makes a refusal with the code's usual wording.
func Refuse(code Code) *Refusal { return &Refusal{Code: code} }

// Refusef makes a refusal with its own wording.
func Refusef(code Code, format string, args ...any) *Refusal {
	return &Refusal{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// Invalid refuses a request for one of its fields. The rule reads on from the field's name.
func Invalid(field, rule string, args ...any) *Refusal {
	return &Refusal{Code: InvalidRequest, Detail: field + " " + fmt.Sprintf(rule, args...)}
}

// CodeOf returns the code of the refusal in err, or "" if there is none.
func CodeOf(err error) Code {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Code
	}
	return ""
}

// Refusal returns the code for a shopper who meets the state, or "" if the sale is open.
func (s State) Refusal() Code {
	switch s {
	case StateUpcoming:
		return NotStarted
	case StatePaused:
		return Paused
	case StateSoldOut:
		return SoldOut
	case StateEnded:
		return Ended
	default:
		return ""
	}
}
