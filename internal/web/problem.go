package web

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/sluice/sluice/internal/sale"
)

// Problem is a refusal as RFC 9457 spells it.
type Problem struct {
	Title  string    `json:"title"`
	Status int       `json:"status"`
	Code   sale.Code `json:"code"`
	Detail string    `json:"detail,omitempty"`
	Ticket string    `json:"ticket,omitempty"`
}

type kind struct {
	status int
	title  string
	// retry is the usual wait, for refusals that trying again can cure.
	retry time.Duration
}

var kinds = map[sale.Code]kind{
	sale.InvalidRequest:  {http.StatusBadRequest, "The request is not valid.", 0},
	sale.TooLarge:        {http.StatusRequestEntityTooLarge, "The request is too large.", 0},
	sale.Unauthenticated: {http.StatusUnauthorized, "Log in first.", 0},
	sale.Forbidden:       {http.StatusForbidden, "This token may not do that.", 0},
	sale.CaptchaFailed:   {http.StatusForbidden, "The captcha was wrong, used or out of date. Get a new one.", 0},
	sale.TokenInvalid:    {http.StatusForbidden, "The token is not for this shopper and sale.", 0},
	sale.TokenExpired:    {http.StatusForbidden, "The token has expired. Get a new one.", 0},
	sale.Blocked:         {http.StatusForbidden, "The shop has blocked this shopper.", 0},
	sale.NotEligible:     {http.StatusForbidden, "This sale is not open to this login.", 0},
	sale.NotFound:        {http.StatusNotFound, "There is no such thing.", 0},
	sale.WrongMethod:     {http.StatusMethodNotAllowed, "The path does not take this method.", 0},
	sale.NotStarted:      {http.StatusConflict, "The sale has not started.", time.Second},
	sale.Ended:           {http.StatusConflict, "The sale has ended.", 0},
	sale.SoldOut:         {http.StatusConflict, "Sold out.", 0},
	sale.NotEnoughStock:  {http.StatusConflict, "Fewer units are left than were asked for.", 0},
	sale.LimitReached:    {http.StatusConflict, "That would pass the sale's purchase limit.", 0},
	sale.TokenUsed:       {http.StatusConflict, "The token was used for another quantity or variant.", 0},
	sale.Conflict:        {http.StatusConflict, "That cannot be done in the present state.", 0},
	sale.OrderExpired:    {http.StatusConflict, "The order has expired. Refund any payment.", 0},
	sale.OrderCancelled:  {http.StatusConflict, "The order was cancelled. Refund any payment.", 0},
	sale.AlreadyPaid:     {http.StatusConflict, "The order was paid under another reference. Refund this payment.", 0},
	sale.RateLimited:     {http.StatusTooManyRequests, "Too many requests.", time.Second},
	sale.GateFull:        {http.StatusTooManyRequests, "Others are ahead of you. Please wait.", time.Second},
	sale.LineFull:        {http.StatusTooManyRequests, "The line is full.", 10 * time.Second},
	sale.Paused:          {http.StatusServiceUnavailable, "The sale is paused.", 2 * time.Second},
	sale.Busy:            {http.StatusServiceUnavailable, "Too busy right now.", time.Second},
	sale.QueueFull:       {http.StatusServiceUnavailable, "The queue is full.", 2 * time.Second},
	sale.Unavailable:     {http.StatusServiceUnavailable, "Not available right now.", time.Second},
	sale.OutcomeUnknown:  {http.StatusServiceUnavailable, "The order may have been taken. Send it again to find out.", time.Second},
}

// plainBodies are ready in advance, since most of a sale's traffic is refusals.
var plainBodies = func() map[sale.Code][]byte {
	bodies := map[sale.Code][]byte{}
	for code := range kinds {
		bodies[code] = problemBody(sale.Refuse(code))
	}
	return bodies
}()

// Refuse is the one place where a refusal becomes HTTP.
func Refuse(w http.ResponseWriter, refusal *sale.Refusal) {
	k, header := kinds[refusal.Code], w.Header()
	header["Content-Type"], header["Cache-Control"] = problemType, noStore
	if wait := max(refusal.RetryAfter, k.retry); wait > 0 {
		// The jitter keeps a crowd that was refused together from coming back together.
		header["Retry-After"] = []string{strconv.Itoa(int(math.Ceil(wait.Seconds())) + rand.N(3))}
	}
	if refusal.Code == sale.Unauthenticated {
		header.Set("WWW-Authenticate", "Bearer")
	}
	w.WriteHeader(k.status)
	if refusal.Detail == "" && refusal.Ticket == "" {
		_, _ = w.Write(plainBodies[refusal.Code])
	} else {
		_, _ = w.Write(problemBody(refusal))
	}
}

func problemBody(refusal *sale.Refusal) []byte {
	k := kinds[refusal.Code]
	body, _ := json.Marshal(Problem{Title: k.title, Status: k.status, Code: refusal.Code, Detail: refusal.Detail, Ticket: refusal.Ticket})
	return append(body, '\n')
}
