package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"time"
)

const tries = 4

// checkout shows an order and, on a POST, pays it. It asks Sluice, since the shopper may be here before the webhook.
func (s *shop) checkout(w http.ResponseWriter, r *http.Request, shopper string) {
	path := "/v1/orders/" + url.PathEscape(r.PathValue("order"))
	o, status := s.call(r.Context(), http.MethodGet, path, nil)
	if status == http.StatusOK && o.Shopper != shopper {
		status = http.StatusNotFound
	}
	if status == http.StatusOK && r.Method == http.MethodPost {
		// A real shop charges here, and passes on its payment provider's reference.
		payment, _ := json.Marshal(map[string]string{"payment_ref": "charge-" + o.ID})
		o, status = s.call(r.Context(), http.MethodPost, path+"/pay", payment)
	}
	switch status {
	case http.StatusOK:
		show(w, status, "checkout", o)
	case http.StatusNotFound:
		show(w, status, "message", "You have no such order.")
	case http.StatusConflict: // expired, cancelled, or paid under another reference: a real shop refunds here
		show(w, status, "message", "This order can no longer be paid. Your payment is refunded.")
	default:
		show(w, http.StatusBadGateway, "message", "We could not reach the order. Please try again.")
	}
}

// call asks the admin API until it gets a sure answer. Every call for an order is safe to repeat.
func (s *shop) call(ctx context.Context, method, path string, body []byte) (order, int) {
	for try := 1; ; try++ {
		o, status, err := s.callOnce(ctx, method, path, body)
		if err == nil {
			return o, status
		}
		if try == tries || ctx.Err() != nil {
			log.Printf("%s %s: %v", method, path, err)
			return order{}, http.StatusBadGateway
		}
		time.Sleep(time.Duration(try) * 250 * time.Millisecond)
	}
}

func (s *shop) callOnce(ctx context.Context, method, path string, body []byte) (o order, status int, err error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, s.adminURL+path, bytes.NewReader(body))
	if err != nil {
		return o, 0, err
	}
	req.Header.Set("Authorization", "Bearer "+s.shopToken)
	req.Header.Set("Content-Type", "application/json")
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return o, 0, err
	}
	defer res.Body.Close()
	switch res.StatusCode {
	case http.StatusOK:
		err = json.NewDecoder(res.Body).Decode(&o)
	case http.StatusNotFound, http.StatusConflict:
	default:
		err = fmt.Errorf("the admin API answered %s", res.Status)
	}
	return o, res.StatusCode, err
}
