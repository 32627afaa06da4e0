package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"

	"github.com/sluice/sluice/internal/api"
	"github.com/sluice/sluice/internal/service"
)

// Each script has the shell run sluice with the line so far in COMP_LINE.
var completionScripts = map[string]string{
	"bash": "complete -o default -C sluice sluice",
	"zsh":  "autoload -U +X compinit bashcompinit && { (( $+functions[compdef] )) || compinit } && bashcompinit\ncomplete -o default -C sluice sluice",
	"fish": "complete -c sluice -f -a '(env COMP_LINE=(commandline -cp) sluice)'",
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"One of ${enum}."`
}

func (completionCommand) Help() string {
	return `Put the line for your shell in its start-up file. sluice must be on PATH.

Examples:

	eval "$(sluice completion bash)"
	eval "$(sluice completion zsh)"
	sluice completion fish | source`
}

func (c *completionCommand) Run() error {
	_, err := fmt.Println(completionScripts[c.Shell])
	return err
}

// completeLine prints the completions and exits, if a shell asked for them.
func completeLine(parser *kong.Kong) error {
	kongplete.Complete(parser,
		kongplete.WithPredictor("sale", complete.PredictFunc(predictSales)),
		kongplete.WithPredictor("rule", complete.PredictFunc(predictRules)))
	return nil
}

// predictSales offers nothing if the admin API is slow or out of reach, since a shell has no place for an error.
func predictSales(args complete.Args) (ids []string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	var client api.Client
	// The line itself is only half typed, so the settings come from the environment alone.
	if _, err := kong.Must(&client, service.Environment...).Parse(nil); err != nil {
		return nil
	}
	var list api.Sales
	_ = client.Do(ctx, http.MethodGet, "/v1/sales?search="+url.QueryEscape(args.Last), nil, &list)
	for _, s := range list.Sales {
		ids = append(ids, s.ID)
	}
	return ids
}

func predictRules(complete.Args) (keys []string) {
	for key := range defaultRules() {
		keys = append(keys, key+"=")
	}
	return keys
}
