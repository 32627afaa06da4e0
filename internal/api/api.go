// Package api is the admin API as both its sides see it: the JSON types, and a client.
package api

import (
	"github.com/sluice/sluice/internal/ledger"
	"github.com/sluice/sluice/internal/sale"
)

// OperatorHeader names the person behind a token, for the log of changes.
const OperatorHeader = "Sluice-Operator"

// Caller says whose token a request carried.
type Caller struct {
	// Role is "admin" or "viewer".
	Role string `json:"role"`
}

// Changes is one page of the log of changes, newest first.
type Changes struct {
	Changes []ledger.Change `json:"changes"`
}

// TestLoginsRequest asks for logins that are good only for test sales.
type TestLoginsRequest struct {
	Count int `json:"count"`
	// Devices, if not 0, is how many devices the logins share.
	Devices int `json:"devices,omitempty"`
}

// TestLogins are a rehearsal's shoppers.
type TestLogins struct {
	Logins []TestLogin `json:"logins"`
}

// TestLogin is one of them.
type TestLogin struct {
	Shopper string `json:"shopper"`
	JWT     string `json:"jwt"`
}

// Limits are the request limits.
type Limits struct {
	Enabled bool         `json:"limits_enabled"`
	Limits  []sale.Limit `json:"limits"`
}
