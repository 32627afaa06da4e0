package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/sluice/sluice/internal/sale"
)

type rulesCommands struct {
	Show rulesShow `cmd:"" help:"Show the rules."`
	Set  rulesSet  `cmd:"" help:"Set rules. They reach every process within a second."`
}

type rulesShow struct {
	remote `embed:""`
}

func (rulesShow) Help() string { return example("sluice rules show --json") }

func (c *rulesShow) Run(ctx context.Context) error {
	return call(ctx, &c.remote, http.MethodGet, "/v1/rules", nil, printFields[sale.Rules])
}

type rulesSet struct {
	remote `embed:""`
	Pairs  []string `arg:"" name:"key=value" predictor:"rule" help:"Rules and their values. A list is JSON."`
}

func (rulesSet) Help() string {
	return `Examples:

	sluice rules set drain_rate=5000
	sluice rules set mode=wait message="Back in five minutes"
	sluice rules set low_priority='["partner-app"]'`
}

func defaultRules() (defaults map[string]json.RawMessage) {
	text, _ := json.Marshal(sale.DefaultRules())
	_ = json.Unmarshal(text, &defaults)
	return defaults
}

func (c *rulesSet) Run(ctx context.Context) error {
	defaults, patch := defaultRules(), map[string]json.RawMessage{}
	for _, pair := range c.Pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return fmt.Errorf("%q must be KEY=VALUE, such as drain_rate=5000", pair)
		}
		// A rule that holds text takes the value as text, even if it looks like a number.
		if patch[key] = json.RawMessage(value); !json.Valid(patch[key]) || strings.HasPrefix(string(defaults[key]), `"`) {
			patch[key], _ = json.Marshal(value)
		}
	}
	return call(ctx, &c.remote, http.MethodPatch, "/v1/rules", patch, printFields[sale.Rules])
}
