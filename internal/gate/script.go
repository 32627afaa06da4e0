package gate

import (
	"context"
	"embed"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sluice/sluice/internal/sale"
)

//go:embed lua
var sources embed.FS

// ErrNotReady means that the sale's records cannot be trusted until repair has rebuilt them.
var ErrNotReady = errors.New("the sale is being rebuilt in Redis")

// keyNames are a sale's keys, in the order of KEYS. lua/prelude.lua says what each holds.
var keyNames = []string{"state", "orders", "shoppers", "holders", "tokens", "live", "spent", "unsent", "sent", "batches", "tally"}

// saleScript frames lua/<name>.lua with the helpers, the deadline check and the final write that all sale scripts share.
func saleScript(name string) *redis.Script {
	return redis.NewScript(strings.Replace(source("prelude"), "--[[ the script ]]", source(name), 1))
}

func source(name string) string {
	text, err := sources.ReadFile("lua/" + name + ".lua")
	if err != nil {
		panic(err)
	}
	return string(text)
}

// key puts all of a sale's keys under one hash tag, so that a Cluster keeps them on one node.
func (g *Gate) key(ref sale.Ref, name string) string {
	return g.prefix + ":{" + ref.ID + ":" + strconv.FormatInt(ref.UID, 10) + "}:" + name
}

func (g *Gate) keys(ref sale.Ref) []string {
	base := g.key(ref, "")
	keys := make([]string, len(keyNames))
	for i, name := range keyNames {
		keys[i] = base + name
	}
	return keys
}

// run calls a sale script. The script does nothing if it reaches Redis after we have given up on it,
// so a call that timed out cannot come true behind a later answer.
func (g *Gate) run(ctx context.Context, script *redis.Script, ref sale.Ref, args ...any) ([]any, error) {
	return g.runOn(ctx, script, g.keys(ref), args...)
}

func (g *Gate) runOn(ctx context.Context, script *redis.Script, keys []string, args ...any) (result []any, err error) {
	var status string
	args = append(args, nil)
	err = g.call(ctx, func(ctx context.Context) error {
		deadline, _ := ctx.Deadline()
		// A script that is late while we still wait shows a wrong skew, which its reply has just corrected.
		for range 2 {
			args[len(args)-1] = deadline.UnixMilli() + g.skewMillis.Load()
			reply, err := script.Run(ctx, g.client, keys, args...).Slice()
			if err != nil {
				return err
			}
			g.skewMillis.Store(int64(number(reply[0])) - time.Now().UnixMilli())
			if status, result = text(reply[1]), list(reply[1]); status != "late" {
				return nil
			}
		}
		return context.DeadlineExceeded
	})
	if status == "not_ready" {
		return nil, ErrNotReady
	}
	return result, err
}

// A script's reply holds numbers, strings and lists. These read one, or give the zero value for another kind.

func number(reply any) int {
	if s, ok := reply.(string); ok {
		n, _ := strconv.Atoi(s)
		return n
	}
	n, _ := reply.(int64)
	return int(n)
}

func text(reply any) string {
	s, _ := reply.(string)
	return s
}

func list(reply any) []any {
	l, _ := reply.([]any)
	return l
}
